//! From lessons to what the trainer takes, and to what other trainers read.

use super::lessons::Lesson;
use crate::analysis::Session;
use crate::batch::training_files::Dialogue;
use crate::control::Control;
use crate::engine::View;
use crate::error::Result;
use crate::model::{Checkpoint, Conversation, Detail, Layout, Part, Size};
use crate::picture::Picture;
use crate::training::{Example, Reference};
use candle_core::Tensor;
use std::path::{Path, PathBuf};

/// A photo without its pixels.
pub struct EncodedPhoto {
    size: Size,
    in_a_set: Tensor,
    /// Some families give a prompt's only image more tiles.
    alone: Tensor,
}

impl EncodedPhoto {
    pub fn new(session: &mut Session, picture: &Picture, detail: Detail, control: &Control) -> Result<Self> {
        let size = Size::of(&picture.pixels);
        let [of_a_set, of_one] = [false, true].map(|alone| session.checkpoint().family.layout(size, detail, alone));
        let are_equal = of_a_set == of_one;
        let mut encode = |layout: Layout| session.engine.features(&View::new(picture, &layout.into(), None), control);
        let in_a_set = encode(of_a_set)?;
        Ok(Self { size, alone: if are_equal { in_a_set.clone() } else { encode(of_one)? }, in_a_set })
    }
}

impl Lesson {
    /// `photos` are those of the lesson, in its order.
    pub fn example(self, photos: &[&EncodedPhoto], checkpoint: &Checkpoint, detail: Detail) -> Result<Example> {
        let sizes = Vec::from_iter(photos.iter().map(|photo| photo.size));
        let features = photos.iter().map(|photo| if photos.len() == 1 { &photo.alone } else { &photo.in_a_set });
        let prompt_of =
            |question| checkpoint.prompt(&sizes, &Conversation::new(None).asking(question), &self.reply_start, detail);
        let prompt = prompt_of(self.question.clone())?;
        // The reference ends where the tokens of the question that is cut there part from the whole question's.
        let in_tokens = |Reference { place, end }| -> Result<Reference> {
            let mut question = self.question.clone();
            if let Some(Part::Text(text)) = question.last_mut() {
                text.truncate(end);
            }
            let end = prompt_of(question)?.ids.iter().zip(&prompt.ids).take_while(|(cut, whole)| cut == whole).count();
            Ok(Reference { place, end })
        };
        let reference = self.reference.map(in_tokens).transpose()?;
        Ok(Example { prompt, features: features.cloned().collect(), reference, reply: self.reply, weight: self.weight })
    }

    /// `None` for a reply that was cut off or forced, since other trainers take every reply for a whole one. A yes or
    /// no is whole after one token.
    pub fn dialogue<'a>(self, id: usize, paths: &'a [PathBuf], checkpoint: &Checkpoint) -> Option<Dialogue<'a>> {
        let vocabulary = &checkpoint.tokenizer.vocabulary;
        let tokens = Vec::from_iter(self.reply.iter().map(|target| target.token));
        let reply = vocabulary.decode(&tokens).trim().to_owned();
        let is_whole = tokens.len() == 1 || vocabulary.without_stop(&tokens).len() < tokens.len();
        // Those trainers would take the marker for another image.
        let has_marker = |part: &Part| matches!(part, Part::Text(text) if text.contains("<image>"));
        let is_plain = !self.question.iter().chain([&Part::Text(reply.clone())]).any(has_marker);
        let images: Vec<&Path> = self.photos.iter().map(|&photo| paths[photo].as_path()).collect();
        (is_whole && is_plain && self.reply_start.is_empty() && !reply.is_empty()).then_some(Dialogue {
            id,
            images,
            question: self.question,
            reply,
        })
    }
}
