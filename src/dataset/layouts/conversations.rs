//! Training conversations, as LLaMA-Factory, LLaVA, TRL, ms-swift and `synth` have them. The first reply is the right answer.

use super::reading::Reading;
use crate::dataset::answer::{Answer, Written};
use crate::dataset::case::Question;
use crate::dataset::doubt::Doubt;
use crate::dataset::layout::{ANSWER, OUTER_ANSWER, OUTER_QUESTION, TURNS};
use crate::dataset::letters::with_its_parts;
use crate::dataset::source::Source;
use crate::dataset::table::{Cell, first_name};
use crate::error::{Result, fail};
use crate::method::{FINAL, STEPS_REQUEST};

const TEXT_FIELDS: &str = "text|value|content";
const IMAGE_FIELDS: &str = "image|image_url|path|url|value";
/// Fields that change nothing that the model is asked here.
const IDLE_FIELDS: &str =
    "type index id detail cache_control annotations min_pixels max_pixels resized_height resized_width";

/// Refuses a part that holds more than the first of `fields`, since the rest would vanish.
fn check_is_read(part: &Cell, fields: &str) -> Result<()> {
    let Cell::Struct(all) = part else { return Ok(()) };
    let is_lost = |(name, cell): &&(String, Cell)| {
        ![&Cell::Empty, part.field(fields)].contains(&cell) && !IDLE_FIELDS.split(' ').any(|idle| idle == name)
    };
    if let Some((name, _)) = all.iter().find(is_lost) {
        fail!("a part of its messages has the field {name}, which is not read; use {}", first_name(fields));
    }
    Ok(())
}

fn index_of_image(part: &Cell) -> Option<usize> {
    part.field("index").text().filter(|_| part.field("type").text() == Some("image"))?.parse().ok()
}

struct Turn {
    role: String,
    /// The turn's text, with a marker for each image among its parts.
    text: String,
    /// The images that its parts hold or name.
    images: Vec<Cell>,
}

impl Turn {
    fn of(cell: &Cell) -> Result<Self> {
        let role = cell.field("role|from").text().unwrap_or_default().to_lowercase();
        let mut turn = Self { role, text: String::new(), images: Vec::new() };
        match cell.field("content|value") {
            Cell::Text(text) => turn.text.clone_from(text),
            Cell::List(parts) if !parts.iter().filter_map(index_of_image).is_sorted_by(|a, b| a < b) => {
                fail!("the indexes of its image parts do not ascend; list the images in the order of their parts")
            }
            Cell::List(parts) => parts.iter().try_for_each(|part| turn.add(part))?,
            _ => fail!("one of its messages has no text"),
        }
        Ok(turn)
    }

    fn add(&mut self, part: &Cell) -> Result<()> {
        match part.field("type").text() {
            Some("image" | "image_url" | "input_image") => {
                check_is_read(part, IMAGE_FIELDS)?;
                self.text += "<image>";
                self.images.extend(Some(part.field(IMAGE_FIELDS).clone()).filter(|cell| *cell != Cell::Empty));
            }
            Some("text" | "input_text" | "output_text") => {
                check_is_read(part, TEXT_FIELDS)?;
                let text = match part.field(TEXT_FIELDS) {
                    Cell::Text(text) => text.as_str(),
                    Cell::Empty => "",
                    _ => fail!("a text part of its messages holds no plain text; give it as a string"),
                };
                let follows_text = !self.text.is_empty() && !self.text.ends_with("<image>");
                self.text += if follows_text { "\n" } else { "" };
                self.text += text;
            }
            kind => fail!("one of its messages has a part of the type {}, not text or image", kind.unwrap_or("none")),
        }
        Ok(())
    }
}

/// Such breaks belong to the template that a file was written for, and the model's own adds what it needs.
fn without_breaks_after_leading_images(mut text: &str) -> String {
    let mut markers = String::new();
    while let Some(rest) = text.strip_prefix("<image>") {
        markers += "<image>";
        text = rest.strip_prefix('\n').unwrap_or(rest);
    }
    markers + text
}

impl Reading<'_> {
    fn turns(&self) -> Result<Vec<Turn>> {
        let turns_in = |cell: &Cell, role: &str| match (cell, cell.collection()) {
            (Cell::Text(text), None) => Ok(vec![Turn { role: role.into(), text: text.clone(), images: Vec::new() }]),
            _ => cell.items().iter().map(Turn::of).collect::<Result<Vec<_>>>(),
        };
        let mut turns = turns_in(self.record.get(&format!("{TURNS}|{OUTER_QUESTION}")), "user")?;
        if !turns.iter().any(|turn| ["assistant", "gpt"].contains(&turn.role.as_str())) {
            turns.extend(turns_in(self.record.get(&format!("{OUTER_ANSWER}|{ANSWER}")), "assistant")?);
        }
        Ok(turns)
    }

    pub fn conversation(&mut self) -> Result<Question> {
        let turns = self.turns()?;
        let (system, exchanges) = match turns.split_first() {
            Some((first, rest)) if first.role == "system" => (Some(first.text.clone()), rest),
            _ => (self.record.optional("system"), &turns[..]),
        };
        let roles: Vec<&str> = exchanges.iter().map(|turn| turn.role.as_str()).collect();
        if !matches!(roles[..], ["user" | "human", "assistant" | "gpt", ..]) {
            fail!("its messages do not start with a user's question and an assistant's answer");
        }
        let (question, reply, later) = (&exchanges[0], &exchanges[1], &exchanges[2..]);
        if turns[0].role == "system" && !turns[0].images.is_empty() {
            fail!("its system prompt holds an image; move that to the question");
        }
        let mut images = match &question.images[..] {
            [] => self.images()?.0,
            own => own.iter().map(|cell| Source::of(cell, "image", self.folder())).collect::<Result<_>>()?,
        };
        if !later.is_empty() {
            self.doubts.push(Doubt::LaterTurns);
        }
        if question.images.is_empty() {
            let placed_later: usize = later.iter().map(|turn| turn.text.matches("<image>").count()).sum();
            images.truncate(images.len().saturating_sub(placed_later));
        }
        // A record of `synth` asks for steps, and ends in the answer.
        let text = question.text.strip_suffix(STEPS_REQUEST).unwrap_or(&question.text).trim_end();
        let text = without_breaks_after_leading_images(text);
        let answer = reply.text.rsplit_once(FINAL).map_or(reply.text.as_str(), |(_, answer)| answer);
        let tagged = answer.rsplit_once("<answer>").and_then(|(_, rest)| Some(rest.split_once("</answer>")?.0));
        let accepted = with_its_parts(tagged.unwrap_or(answer).trim(), &text);
        let question = Question::new(images, 1, text, Vec::new(), Answer::text(&accepted, Written::Short))?;
        Ok(Question { system, ..question })
    }
}
