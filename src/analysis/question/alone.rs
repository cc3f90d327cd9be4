//! A conversation as it reads when only some of its images are sent.

use super::references::{Names, Reading, Text};
use crate::model::{Conversation, Role, Turn};

impl Conversation {
    /// Its references are rewritten for the images `sent`, and earlier exchanges about other images are left out.
    pub fn for_only(&self, sent: &[usize], names: &Names) -> Self {
        let read = |turn: &Turn| Reading::new(Text::of(&turn.parts), names);
        let is_of_new_images = self.new_images(names.count).is_some_and(|new| sent.iter().all(|own| new.contains(own)));
        let shortened = self.without_earlier_images(names).filter(|_| is_of_new_images);
        let mut turns = shortened.map_or_else(|| self.turns.clone(), |own| own.turns);
        // "And the second?" repeats the question before it.
        while let [.., Turn { role: Role::User, .. }, Turn { role: Role::Assistant, .. }, last] = &turns[..]
            && read(last).is_elliptical()
        {
            turns.truncate(turns.len() - 2);
        }
        let count = turns.len();
        let mut kept = Vec::new();
        let mut is_left_out = false;
        for (index, mut turn) in turns.into_iter().enumerate() {
            if turn.role == Role::User {
                let reading = read(&turn);
                let asked = reading.asked().images;
                is_left_out = index + 1 < count && !asked.is_empty() && !asked.iter().any(|image| sent.contains(image));
                turn.parts = reading.for_only(sent);
            }
            kept.extend((!is_left_out).then_some(turn));
        }
        Self { turns: kept }
    }
}
