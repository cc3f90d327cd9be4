//! The focus-centric visual chain: a question is split into steps, and each sees only the images that it needs.

mod fallback;
pub(super) mod format;
mod planned;
mod scoring;

use super::references::{mentioned, renumber};
use super::writing::first_sentence;
use super::{Cost, Message, ModelInfo, Request, Session, Settings};
use crate::control::Control;
use crate::error::{Result, misuse};
use crate::focus::Method;
use crate::picture::Picture;
use serde::{Deserialize, Serialize};

/// Steps that the default limit allows beyond one for each image.
const SPARE_STEPS: usize = 3;

#[derive(Debug, Clone, PartialEq)]
pub struct ChainRequest {
    pub pictures: Vec<Picture>,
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
            question: question.into(),
            settings,
            given: Vec::new(),
        }
    }

    pub fn check(&self) -> Result<()> {
        if self.settings.method == Method::Targeted {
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
        Request {
            pictures: self.pictures.clone(),
            prompt: self.question.clone(),
            settings: self.settings,
            ..Request::default()
        }
        .check()
    }
}

impl ChainStep {
    fn asking(question: String, images: impl IntoIterator<Item = usize>) -> Self {
        Self { question, images: images.into_iter().map(|image| image + 1).collect(), ..Self::default() }
    }

    pub fn fits(&self, images: usize) -> bool {
        !self.images.is_empty() && self.images.iter().all(|image| (1..=images).contains(image))
    }

    /// What the model was given for `question`.
    pub fn prompt(&self, question: &str) -> String {
        if self.yes_odds.is_some() { super::writing::yes_or_no_prompt(question) } else { question.into() }
    }

    /// The step's own pictures, and its question in their numbering.
    pub fn alone(&self, pictures: &[Picture]) -> (Vec<Picture>, String) {
        let question =
            renumber(&self.question, pictures.len(), |image| self.images.iter().position(|&own| own == image + 1));
        (self.images.iter().map(|image| pictures[image - 1].clone()).collect(), question)
    }
}

impl Chain {
    pub fn text(&self) -> String {
        format!("{}{} {}", format::transcript(&self.steps), format::FINAL, self.answer)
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

/// A chain while it grows.
struct Walk<'a> {
    session: &'a mut Session,
    request: &'a ChainRequest,
    control: &'a Control,
    chain: Chain,
}

impl Walk<'_> {
    fn plain(&self, max_tokens: usize) -> Settings {
        Settings { method: Method::Baseline, max_tokens, ..self.request.settings }.effective()
    }

    fn given(&self) -> Option<ChainStep> {
        self.request.given.get(self.chain.steps.len()).cloned()
    }

    /// Asked before a step that is wanted.
    fn has_room(&mut self) -> bool {
        self.chain.reached_limit = self.chain.steps.len() >= self.request.max_steps;
        self.control.report(
            format!("Chain step {}", self.chain.steps.len() + 1),
            self.chain.steps.len(),
            self.request.max_steps,
        );
        !self.chain.reached_limit
    }

    /// Answers `proposed`, or the user's step in its place, from that step's images alone.
    fn take(&mut self, proposed: ChainStep, is_yes_or_no: bool) -> Result<()> {
        let mut step = ChainStep { stop: false, ..self.given().unwrap_or(proposed) };
        let ((pictures, question), control) = (step.alone(&self.request.pictures), &self.control.quiet());
        // A user may have made it another kind of question.
        let is_yes_or_no = is_yes_or_no
            && ["is ", "are ", "does ", "do ", "can "].iter().any(|start| question.to_lowercase().starts_with(start));
        if step.answer.trim().is_empty() {
            let settings = if pictures.len() > 1 && !is_yes_or_no {
                self.chain.settings
            } else {
                self.plain(self.chain.settings.max_tokens)
            };
            step.yes_odds =
                is_yes_or_no.then(|| self.session.yes_or_no(&pictures, &question, &settings, control)).transpose()?;
            let answer = match step.yes_odds {
                Some(odds) => if odds > 0.0 { "Yes" } else { "No" }.into(),
                None => self.session.generate_until(
                    &Message::plain(&pictures, &question),
                    &settings,
                    first_sentence,
                    control,
                )?,
            };
            step.answer = renumber(&answer, pictures.len(), |image| Some(step.images[image] - 1));
            (step.method, step.answer_edited) = (settings.method, false);
        }
        self.chain.steps.push(step);
        Ok(())
    }
}

impl Session {
    pub fn chain(&mut self, request: &ChainRequest, control: &Control) -> Result<Chain> {
        self.walk(request, true, control)
    }

    /// Without `concludes`, the model writes no final answer.
    fn walk(&mut self, request: &ChainRequest, concludes: bool, control: &Control) -> Result<Chain> {
        request.check()?;
        let before = self.cost;
        let chain = Chain {
            question: request.question.clone(),
            steps: Vec::new(),
            answer: String::new(),
            picked: None,
            fallback: false,
            reached_limit: false,
            settings: request.settings.effective(),
            model: self.info.clone(),
            cost: Cost::default(),
        };
        let mut walk = Walk { session: self, request, control, chain };
        control.report("Splitting the question", 0, 1);
        if !walk.follow_the_model(concludes)? {
            walk.chain.fallback = true;
            walk.ask_each_image(concludes)?;
        }
        let mut chain = walk.chain;
        chain.steps.last_mut().into_iter().for_each(|step| step.stop = true);
        chain.cost = Cost { passes: self.cost.passes - before.passes, tokens: self.cost.tokens - before.tokens };
        Ok(chain)
    }
}
