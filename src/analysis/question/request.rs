//! What a user asks about some images.

use super::message::{Estimate, Message};
use super::references::Asked;
use crate::analysis::Settings;
use crate::error::{Result, misuse};
use crate::markers::{may_mean_files, number_markers};
use crate::method::{Parameter, Recipe};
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

/// A user's correction of the image that a part of an answer is about.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PartImage {
    /// The part's text, so that the correction holds for every answer that has this part.
    pub part: String,
    pub image: usize,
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
    /// The images that the question is about, ascending and from 0, where the user has overruled the prompt.
    pub asked: Option<Vec<usize>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub part_images: Vec<PartImage>,
    pub start: ReplyStart,
    pub settings: Settings,
}

impl Request {
    pub fn with(&self, settings: Settings) -> Self {
        Self { settings, ..self.clone() }
    }

    /// Turns a user's `<image>` and `<image 2>` into `{1}` and `{2}`. Markers that do not fit the images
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

    /// `numbers` count from 1, as users give them. Without any, the prompt says which images are asked about.
    pub fn about(self, numbers: &[usize]) -> Result<Self> {
        let images = self.pictures.len();
        if let Some(image) = numbers.iter().find(|image| !(1..=images).contains(image)) {
            misuse!("--asked names image {image}; give numbers from 1 to {images}");
        }
        let asked: BTreeSet<usize> = numbers.iter().map(|image| image - 1).collect();
        Ok(Self { asked: (!asked.is_empty()).then(|| asked.into_iter().collect()), ..self })
    }

    /// The user's choice, or else what the prompt names.
    pub fn asked(&self) -> Asked {
        self.message().asked()
    }

    /// Empty if neither the user nor the prompt says.
    pub fn asked_images(&self) -> Vec<usize> {
        self.asked().images
    }

    /// Drops what only the verdict reads, so that changing that asks the model for no new answer.
    pub fn for_answering(&self) -> Self {
        let asked = self.asked.clone().filter(|_| self.settings.spec.reads_asked_images());
        Self { asked, part_images: Vec::new(), ..self.clone() }
    }

    /// Only what the passes' logits depend on.
    pub fn for_passes(&self) -> Self {
        Self { settings: self.settings.with(Parameter::Alpha, 0.0), ..self.for_answering() }
    }

    /// Whether they differ at most in α.
    pub fn has_same_passes(&self, other: &Self) -> bool {
        let Self { pictures, system, turns, prompt, asked, part_images: _, start, settings } = self;
        settings.with(Parameter::Alpha, other.settings.alpha()) == other.settings
            && *pictures == other.pictures
            && *system == other.system
            && *turns == other.turns
            && *prompt == other.prompt
            && *start == other.start
            && *asked == other.asked
    }

    pub fn plan(&self) -> Result<Recipe> {
        self.message().plan(&self.settings.spec)
    }

    pub fn message(&self) -> Message<'_> {
        let placed = |text: &str| place_images(text, self.pictures.len());
        let mut conversation = Conversation::new(self.system.as_deref());
        for Exchange { question, answer } in &self.turns {
            conversation = conversation.asking(placed(question)).answered(answer);
        }
        let conversation = conversation.asking(placed(&self.prompt));
        let asked = self.asked.as_deref();
        Message { pictures: &self.pictures, conversation, reply_start: "", asked, needs_one_reply: false }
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
        self.plan().map(drop)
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
        if !self.has_sound_asked_images() {
            misuse!("the asked images are not among the {}; choose them again", self.pictures.len());
        }
        self.settings.check()
    }

    pub fn has_sound_asked_images(&self) -> bool {
        let is_sound =
            |asked: &Vec<usize>| asked.is_sorted_by(|a, b| a < b) && asked.last() < Some(&self.pictures.len());
        self.asked.iter().all(is_sound) && self.part_images.iter().all(|own| own.image < self.pictures.len())
    }

    pub fn estimate(&self, checkpoint: &Checkpoint) -> Result<Estimate> {
        self.message().estimate(checkpoint, &self.settings, &self.plan()?.passes())
    }
}
