//! Labels name each image where it stands: `The first image:{1}\nThe second image:{2}\n`, and then the prompt.

use super::conversation::{Conversation, Part, Role};
use crate::system::ordinal_word;

impl Conversation {
    /// The conversation with all of `images` placed, and each after its label.
    pub fn labelled(&self, images: usize) -> Self {
        let placed = self.placed_images();
        let unplaced = (0..images).filter(|image| !placed.contains(image)).count();
        let mut whole = self.with_all_placed(images);
        if let Some(first) = whole.turns.iter_mut().find(|turn| turn.role == Role::User).filter(|_| unplaced > 0) {
            first.parts.insert(unplaced, Part::Text("\n".into()));
        }
        for turn in &mut whole.turns {
            let mut needs_a_break = false;
            for part in std::mem::take(&mut turn.parts) {
                match &part {
                    Part::Text(text) => {
                        needs_a_break = text.chars().last().map_or(needs_a_break, |last| !last.is_whitespace())
                    }
                    Part::Image(image) => {
                        let before = if needs_a_break { "\n" } else { "" };
                        turn.parts.push(Part::Text(format!("{before}The {} image:", ordinal_word(image + 1))));
                        needs_a_break = true;
                    }
                }
                turn.parts.push(part);
            }
        }
        whole
    }
}

#[test]
fn each_image_is_named_where_it_stands() {
    let labelled = |prompt: &str, images| {
        let conversation = Conversation::new(None).asking(super::place_images(prompt, images)).labelled(images);
        let text = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Image(image) => format!("{{{}}}", image + 1),
        };
        conversation.turns[0].parts.iter().map(text).collect::<String>()
    };
    assert_eq!(labelled("Which?", 2), "The first image:{1}\nThe second image:{2}\nWhich?");
    assert_eq!(labelled("Is {1} red?", 2), "The second image:{2}\nIs The first image:{1} red?");
    assert_eq!(labelled("{2}{1}?", 2), "The second image:{2}\nThe first image:{1}?");
    assert_eq!(labelled("Which?", 0), "Which?");
    assert!(
        labelled("Which?", 22).ends_with("The twentieth image:{20}\nThe 21st image:{21}\nThe 22nd image:{22}\nWhich?")
    );
}
