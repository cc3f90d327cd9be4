//! A chain, and what a user may ask for.

use crate::analysis::message::Message;
use crate::analysis::references::{mentioned, renumber};
use crate::analysis::request::Request;
use crate::analysis::session::Cost;
use crate::analysis::settings::Settings;
use crate::analysis::writing::yes_or_no_prompt;
use crate::error::{Result, misuse};
use crate::method::{Method, Parameter};
use crate::model::ModelInfo;
use crate::picture::Picture;
use serde::{Deserialize, Serialize};

/// Steps that the default limit allows beyond one for each image.
const SPARE_STEPS: usize = 3;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChainRequest {
    pub pictures: Vec<Picture>,
    /// For everything that the chain asks.
    pub system: Option<String>,
    pub question: String,
    /// Their method decodes the steps that have several images.
    pub settings: Settings,
    pub max_steps: usize,
    /// The first steps as the user wants them. An empty answer is the model's to give.
    pub given: Vec<ChainStep>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ChainStep {
    pub question: String,
    /// From 1, ascending.
    pub images: Vec<usize>,
    pub answer: String,
    pub method: Method,
    /// For a question that was scored as yes or no: the log-odds of yes.
    pub yes_odds: Option<f32>,
    /// The chain ended here.
    pub stop: bool,
    /// A user changed the question or the images.
    pub edited: bool,
    /// A user wrote the answer.
    pub answer_edited: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Chain {
    pub system: Option<String>,
    pub question: String,
    pub steps: Vec<ChainStep>,
    pub answer: String,
    /// The image that a "which image" question was answered with, from 1.
    pub picked: Option<usize>,
    /// The model did not split the question, so each image was asked about.
    pub fallback: bool,
    pub reached_limit: bool,
    pub settings: Settings,
    pub model: ModelInfo,
    pub cost: Cost,
}

impl ChainRequest {
    pub fn new(pictures: Vec<Picture>, question: &str, settings: Settings) -> Self {
        Self {
            max_steps: pictures.len() + SPARE_STEPS,
            pictures,
            system: None,
            question: question.into(),
            settings,
            given: Vec::new(),
        }
    }

    pub fn check(&self) -> Result<()> {
        if self.settings.method.takes(Parameter::Target) {
            misuse!("the chain chooses its own images, so it cannot be targeted; use another method");
        }
        if let Some(index) =
            self.given.iter().position(|step| step.question.trim().is_empty() || !step.fits(self.pictures.len()))
        {
            misuse!("step {} needs a question and at least one of the images", index + 1);
        }
        for (number, step) in (1..).zip(&self.given).filter(|(_, step)| step.edited) {
            if let Some(image) =
                mentioned(&step.question, self.pictures.len()).iter().find(|&image| !step.images.contains(&(image + 1)))
            {
                misuse!(
                    "step {number} asks about image {}, which it is not shown; show it, or change the question",
                    image + 1
                );
            }
        }
        self.direct().check()
    }

    /// The same question, asked in one go.
    pub fn direct(&self) -> Request {
        Request {
            pictures: self.pictures.clone(),
            system: self.system.clone(),
            prompt: self.question.clone(),
            settings: self.settings,
            ..Request::default()
        }
    }

    pub fn message<'a>(&self, pictures: &'a [Picture], text: &str) -> Message<'a> {
        Message::plain(self.system.as_deref(), pictures, text)
    }
}

impl ChainStep {
    pub fn asking(question: String, images: impl IntoIterator<Item = usize>) -> Self {
        Self { question, images: images.into_iter().map(|image| image + 1).collect(), ..Self::default() }
    }

    pub fn fits(&self, images: usize) -> bool {
        !self.images.is_empty() && self.images.iter().all(|image| (1..=images).contains(image))
    }

    /// What the model was given for `question`.
    pub fn prompt(&self, question: &str) -> String {
        if self.yes_odds.is_some() { yes_or_no_prompt(question) } else { question.into() }
    }

    /// The step's own pictures, and its question in their numbering.
    pub fn alone(&self, pictures: &[Picture]) -> (Vec<Picture>, String) {
        let question =
            renumber(&self.question, pictures.len(), |image| self.images.iter().position(|&own| own == image + 1));
        (self.images.iter().map(|image| pictures[image - 1].clone()).collect(), question)
    }
}

impl Chain {
    /// The steps to give for a rerun from step `index`, which the user has made into `draft`.
    pub fn edited(&self, index: usize, mut draft: ChainStep) -> Vec<ChainStep> {
        let old = &self.steps[index];
        draft.edited |= (&draft.question, &draft.images) != (&old.question, &old.images);
        draft.answer_edited = draft.answer != old.answer;
        draft.yes_odds = None;
        if !draft.answer_edited {
            draft.answer.clear();
        }
        [&self.steps[..index], &[draft]].concat()
    }

    /// How the steps came about, for the reader.
    pub fn notes(&self) -> Vec<&'static str> {
        let notes = [
            (
                self.fallback,
                "The model did not split the question into steps, so leakscope asked about each image and combined the answers.",
            ),
            (self.reached_limit, "The chain was stopped at its step limit, so the answer may lack something."),
        ];
        notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect()
    }
}
