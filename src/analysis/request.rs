//! What a user asks about some images.

use super::message::{Estimate, Message};
use super::settings::Settings;
use crate::error::{Result, misuse};
use crate::markers::{may_mean_files, number_markers};
use crate::method::Recipe;
use crate::model::{Checkpoint, Conversation, check_text_length, place_images};
use crate::picture::Picture;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// What both answers are made to start with: `tokens`, and then `text`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ReplyStart {
    pub tokens: Vec<u32>,
    pub text: String,
}

/// An earlier question with its answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    /// May place images, as the prompt may.
    pub question: String,
    pub answer: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub pictures: Vec<Picture>,
    /// `None` leaves it to the chat template.
    pub system: Option<String>,
    /// What came before the prompt. Every pass and both answers continue from it.
    pub turns: Vec<Exchange>,
    /// May place images as `{1}`, `{2}`.
    pub prompt: String,
    pub start: ReplyStart,
    pub settings: Settings,
}

impl Request {
    pub fn with(&self, settings: Settings) -> Self {
        Self { settings, ..self.clone() }
    }

    /// For what a user typed: `<image>` and `<image 2>` become `{1}` and `{2}`. Markers that do not fit the images
    /// stay, and `check` refuses them.
    pub fn with_markers_numbered(mut self) -> Self {
        let _ = self.number_markers();
        self
    }

    fn number_markers(&mut self) -> Result<()> {
        let earlier = self.turns.iter_mut().map(|turn| &mut turn.question);
        let mut questions: Vec<&mut String> = earlier.chain([&mut self.prompt]).collect();
        let pages = self.pictures.len();
        let files = self.pictures.iter().filter(|picture| picture.page.is_none_or(|page| page.number == 1)).count();
        if may_mean_files(&questions, files, pages) {
            misuse!(
                "its files hold {pages} pages, so a marker may mean a file or a page; write {{1}} to {{{pages}}}, which count pages"
            );
        }
        number_markers(&mut questions, pages, 1)
    }

    /// The key of whatever does not depend on α.
    pub fn without_alpha(&self) -> Self {
        self.with(Settings { alpha: 0.0, ..self.settings })
    }

    pub fn differs_only_in_alpha(&self, other: &Self) -> bool {
        let Self { pictures, system, turns, prompt, start, settings } = self;
        Settings { alpha: other.settings.alpha, ..*settings } == other.settings
            && *pictures == other.pictures
            && *system == other.system
            && *turns == other.turns
            && *prompt == other.prompt
            && *start == other.start
    }

    pub fn recipe(&self) -> Recipe {
        self.settings.recipe(self.pictures.len())
    }

    pub fn message(&self) -> Message<'_> {
        let placed = |text: &str| place_images(text, self.pictures.len());
        let mut conversation = Conversation::new(self.system.as_deref());
        for Exchange { question, answer } in &self.turns {
            conversation = conversation.asking(placed(question)).answered(answer);
        }
        Message { pictures: &self.pictures, conversation: conversation.asking(placed(&self.prompt)), reply_start: "" }
    }

    /// What was said before the prompt, each with a heading for the reader.
    pub fn context(&self) -> Vec<(&'static str, &str)> {
        let turns =
            self.turns.iter().flat_map(|turn| [("Earlier question", &*turn.question), ("Its answer", &*turn.answer)]);
        self.system.iter().map(|system| ("System", system.as_str())).chain(turns).collect()
    }

    /// The prompt, after what was said before it.
    pub fn whole_prompt(&self) -> String {
        let context = self.context().into_iter().map(|(heading, text)| format!("[{heading}: {text}] "));
        context.chain([self.prompt.clone()]).collect()
    }

    /// Whether it can be run.
    pub fn check(&self) -> Result<()> {
        let turns = self.context().into_iter().map(|(_, text)| text.len());
        check_text_length(turns.sum::<usize>() + self.prompt.len() + self.start.text.len())?;
        self.check_form()?;
        if let Err(cause) = self.clone().number_markers() {
            misuse!("the prompt cannot be read: {cause}");
        }
        self.settings.check_fit(self.pictures.len())
    }

    /// What also holds of a stored request, which an earlier release may have run beyond today's limits.
    pub fn check_form(&self) -> Result<()> {
        if self.pictures.is_empty() {
            misuse!("there is no image; add at least one");
        }
        if self.prompt.trim().is_empty() {
            misuse!("the prompt is empty; type a question about the images");
        }
        if let Some(index) = self.turns.iter().position(|turn| turn.question.trim().is_empty()) {
            misuse!("the question of turn {} is empty; give it, or leave the turn out", index + 1);
        }
        self.settings.check(self.pictures.len())
    }

    /// Of the images that a user numbered from 1.
    pub fn check_asked(&self, numbers: &[usize]) -> Result<()> {
        let images = self.pictures.len();
        if let Some(image) = numbers.iter().find(|image| !(1..=images).contains(image)) {
            misuse!("--asked names image {image}; give numbers from 1 to {images}");
        }
        Ok(())
    }

    /// Those images ascending and from 0, if there are any.
    pub fn asked_of(numbers: &[usize]) -> Option<Vec<usize>> {
        let images: BTreeSet<usize> = numbers.iter().map(|image| image.saturating_sub(1)).collect();
        (!images.is_empty()).then(|| images.into_iter().collect())
    }

    pub fn estimate(&self, checkpoint: &Checkpoint) -> Result<Estimate> {
        self.settings.check_fit(self.pictures.len())?;
        self.message().estimate(checkpoint, &self.settings, &self.recipe().passes())
    }
}
