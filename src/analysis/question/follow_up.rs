//! A follow-up that brings its own images, as in "And this one?".

use super::references::{Names, Reading, Text};
use crate::model::{Conversation, Part, Role, Turn};

fn is_image(part: &Part) -> bool {
    matches!(part, Part::Image(_))
}

impl Conversation {
    /// The images of the last question, if it places some and leaves the others to earlier turns.
    pub fn new_images(&self, count: usize) -> Option<Vec<usize>> {
        let (last, earlier) = self.turns.split_last()?;
        let new = Self { turns: vec![last.clone()] }.placed_images();
        let follows_up = earlier.iter().any(|turn| turn.role == Role::User);
        (follows_up && !new.is_empty() && (0..count).any(|image| !new.contains(&image))).then_some(new)
    }

    /// Without the exchanges about earlier images, whose answers would carry their facts. A question that only points
    /// at its images becomes the last one that asked something. `None` unless there are `new_images`.
    pub fn without_earlier_images(&self, names: &Names) -> Option<Self> {
        self.new_images(names.count)?;
        let only_points = |turn: &Turn| Reading::new(Text::of(&turn.parts), names).only_points();
        let mut questions = self.turns.iter().rev().filter(|turn| turn.role == Role::User);
        let mut last = questions.next()?.clone();
        if only_points(&last)
            && let Some(asked) = questions.find(|turn| !only_points(turn))
        {
            last.parts.retain(is_image);
            last.parts.extend(asked.parts.iter().filter(|part| !is_image(part)).cloned());
        }
        let whole = self.with_all_placed(names.count);
        let before_any_image = whole.turns.into_iter().take_while(|turn| !turn.parts.iter().any(is_image));
        Some(Self { turns: before_any_image.chain([last]).collect() })
    }
}
