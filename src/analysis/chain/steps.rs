//! A chain, and what a user may ask for.

use crate::analysis::question::listing::image_list;
use crate::analysis::question::references::{mentioned, renumber};
use crate::analysis::running::writing::yes_or_no_prompt;
use crate::analysis::{Cost, Message, Request, Settings};
use crate::error::{Result, misuse};
use crate::method::{Method, MethodSpec, Parameter, Value};
use crate::model::ModelInfo;
use crate::picture::Picture;
use serde::{Deserialize, Serialize};

/// Steps that the default limit allows beyond one for each image.
const SPARE_STEPS: usize = 3;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ChainRequest {
    pub pictures: Vec<Picture>,
    /// The system prompt for everything that the chain asks.
    pub system: Option<String>,
    pub question: String,
    /// The method of these settings decodes the steps that have several images.
    pub settings: Settings,
    pub max_steps: usize,
    /// The first steps as the user wants them. An empty answer is the model's to give.
    pub given: Vec<ChainStep>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ChainStep {
    pub question: String,
    /// The images that the step sees, from 1, ascending.
    pub images: Vec<usize>,
    pub answer: String,
    pub method: Method,
    #[serde(default)]
    pub labels: bool,
    /// The log-odds of yes, if the question was scored as yes or no.
    pub yes_odds: Option<f32>,
    /// The chain ended here.
    pub stop: bool,
    /// A user changed the question or the images.
    pub edited: bool,
    /// A user wrote the answer.
    pub answer_edited: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Chain {
    pub system: Option<String>,
    pub question: String,
    pub steps: Vec<ChainStep>,
    pub answer: String,
    /// The image that a "which image" question was answered with, from 1.
    pub picked: Option<usize>,
    /// The number of images. Run files of version 1 lack it, and it is set when they are opened.
    #[serde(default)]
    pub images: usize,
    /// The model did not split the question, so leakscope chose the steps.
    pub fallback: bool,
    pub reached_limit: bool,
    pub settings: Settings,
    pub model: ModelInfo,
    pub cost: Cost,
}

impl ChainRequest {
    pub fn new(pictures: Vec<Picture>, question: &str, settings: Settings) -> Self {
        let Request { pictures, prompt, .. } =
            Request { pictures, prompt: question.into(), ..Request::default() }.with_markers_numbered();
        Self { max_steps: pictures.len() + SPARE_STEPS, pictures, question: prompt, settings, ..Self::default() }
    }

    pub fn check(&self) -> Result<()> {
        for (number, step) in (1..).zip(&self.given) {
            if step.question.trim().is_empty() || !step.fits(self.pictures.len()) {
                misuse!("step {number} needs a question and at least one of the images");
            }
        }
        for (number, step) in (1..).zip(&self.given).filter(|(_, step)| step.edited) {
            let mut named = mentioned(&step.question, self.pictures.len()).into_iter().map(|image| image + 1);
            if let Some(image) = named.find(|image| !step.images.contains(image)) {
                misuse!(
                    "step {number} asks about image {image}, which it is not shown; show it, or change the question"
                );
            }
        }
        self.direct().check()
    }

    /// The same question, asked in one go.
    pub fn direct(&self) -> Request {
        let (pictures, system, prompt) = (self.pictures.clone(), self.system.clone(), self.question.clone());
        let request = Request { pictures, system, prompt, ..Request::default() };
        let named = request.asked_images().first().map(|image| image + 1);
        let target = self.settings.spec.values.image(Parameter::Target).or(named).unwrap_or(1);
        request.with(self.settings.with(Parameter::Target, Value::Image(target)).effective())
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

    /// How the step came about, for the reader.
    pub fn remarks(&self) -> String {
        let method = MethodSpec::of(self.method).with_labels(self.labels);
        let has_method = (self.method != Method::Baseline || self.labels) && !self.answer_edited;
        let remarks = [
            self.yes_odds.map(|odds| format!("Yes has {:.0}% against No.", 100.0 / (1.0 + (-odds).exp()))),
            has_method.then(|| format!("Decoded with {}.", method.phrase())),
            self.edited.then(|| "You changed this step.".into()),
            self.answer_edited.then(|| "You wrote this answer.".into()),
            Some(if self.stop { "Stop." } else { "Go on." }.into()),
        ];
        remarks.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    /// The step's own pictures, and its question in their numbering.
    pub fn alone(&self, pictures: &[Picture]) -> (Vec<Picture>, String) {
        let question =
            renumber(&self.question, pictures.len(), |image| self.images.iter().position(|&own| own == image + 1));
        (self.images.iter().map(|image| pictures[image - 1].clone()).collect(), question)
    }
}

impl Chain {
    /// What was asked, of these pictures.
    pub fn request(&self, pictures: &[Picture]) -> ChainRequest {
        ChainRequest {
            system: self.system.clone(),
            ..ChainRequest::new(pictures.to_vec(), &self.question, self.settings.clone())
        }
    }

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

    /// The images that some step saw, ascending and from 1.
    pub fn seen_images(&self) -> Vec<usize> {
        (1..=self.images).filter(|image| self.steps.iter().any(|step| step.images.contains(image))).collect()
    }

    /// How the steps came about, for the reader.
    pub fn notes(&self) -> Vec<String> {
        let seen = self.seen_images();
        let list = |images: &[usize]| image_list(&images.iter().map(|image| image - 1).collect::<Vec<_>>());
        let unseen: Vec<usize> = (1..=self.images).filter(|image| !seen.contains(image)).collect();
        let asked = match seen.len() {
            1 => format!("asked about {} alone", list(&seen)),
            _ if unseen.is_empty() => "asked about each image and combined the answers".into(),
            _ => format!("asked about {} and combined the answers", list(&seen)),
        };
        let notes = [
            self.fallback.then(|| format!("The model did not split the question into steps, so leakscope {asked}.")),
            (!unseen.is_empty()).then(|| format!("No step saw {}.", list(&unseen))),
            self.reached_limit
                .then(|| "The chain was stopped at its step limit, so the answer may lack something.".into()),
        ];
        notes.into_iter().flatten().collect()
    }
}
