//! What is said to a model, before any template.

use crate::markers::unescaped;

#[derive(Debug, Clone, PartialEq)]
pub enum Part {
    Text(String),
    /// An image's number, from 0.
    Image(usize),
}

/// Splits `text` at `{1}`, `{2}` and so on, up to `images`. Other braces stay text, and so does `\<image>`.
pub fn place_images(text: &str, images: usize) -> Vec<Part> {
    let places: Vec<String> = (1..=images).map(|number| format!("{{{number}}}")).collect();
    let mut parts = Vec::new();
    let mut start = 0;
    for (at, _) in text.match_indices('{') {
        if let Some((number, place)) = (1..).zip(&places).find(|(_, place)| text[at..].starts_with(*place)) {
            parts.extend([Part::Text(unescaped(&text[start..at])), Part::Image(number - 1)]);
            start = at + place.len();
        }
    }
    parts.push(Part::Text(unescaped(&text[start..])));
    parts
}

#[derive(Debug, Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    System,
    User,
    Assistant,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Turn {
    pub role: Role,
    pub parts: Vec<Part>,
}

/// A conversation ends in a user's turn, which the model answers.
#[derive(Debug, Clone, PartialEq)]
pub struct Conversation {
    pub turns: Vec<Turn>,
}

impl Conversation {
    /// Without a `system` prompt, the template's own applies.
    pub fn new(system: Option<&str>) -> Self {
        let turn = system.map(|text| Turn { role: Role::System, parts: vec![Part::Text(text.into())] });
        Self { turns: turn.into_iter().collect() }
    }

    pub fn asking(mut self, parts: Vec<Part>) -> Self {
        self.turns.push(Turn { role: Role::User, parts });
        self
    }

    pub fn answered(mut self, text: &str) -> Self {
        self.turns.push(Turn { role: Role::Assistant, parts: vec![Part::Text(text.into())] });
        self
    }

    /// The images in the order in which they stand, as often as they do.
    pub fn placed_images(&self) -> Vec<usize> {
        let parts = self.turns.iter().flat_map(|turn| &turn.parts);
        parts.filter_map(|part| if let Part::Image(image) = part { Some(*image) } else { None }).collect()
    }

    pub fn text_bytes(&self) -> usize {
        let parts = self.turns.iter().flat_map(|turn| &turn.parts);
        parts.map(|part| if let Part::Text(text) = part { text.len() } else { 0 }).sum()
    }

    /// Puts those of `images` that no turn places at the start of the first question.
    pub fn with_all_placed(&self, images: usize) -> Self {
        let placed = self.placed_images();
        let mut whole = self.clone();
        if let Some(first) = whole.turns.iter_mut().find(|turn| turn.role == Role::User) {
            first.parts.splice(..0, (0..images).filter(|image| !placed.contains(image)).map(Part::Image));
        }
        whole
    }
}
