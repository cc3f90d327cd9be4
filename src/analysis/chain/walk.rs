//! A chain while it grows.

use super::steps::{Chain, ChainRequest, ChainStep};
use crate::analysis::{Session, Settings, mentioned, renumber};
use crate::control::Control;
use crate::error::Result;
use crate::method::{Parameter, Value};
use crate::picture::Picture;

pub struct Walk<'a> {
    pub session: &'a mut Session,
    pub request: &'a ChainRequest,
    pub control: &'a Control,
    pub chain: Chain,
    /// The part of the model's reply that is a step's answer.
    pub answer_in: fn(&str) -> Option<&str>,
}

impl Walk<'_> {
    pub fn plain(&self, max_tokens: usize) -> Settings {
        self.request.settings.plain().with_length(max_tokens)
    }

    /// The method decodes a step with several images. A target must be the one that its question names.
    fn settings_for(&self, question: &str, images: usize) -> Settings {
        let settings = &self.chain.settings;
        match (settings.spec.takes(Parameter::Target), &mentioned(question, images)[..]) {
            _ if images < 2 => settings.plain(),
            (false, _) => settings.clone(),
            (true, [image]) => settings.with(Parameter::Target, Value::Image(image + 1)),
            (true, _) => settings.plain(),
        }
    }

    pub fn given(&self) -> Option<ChainStep> {
        self.request.given.get(self.chain.steps.len()).cloned()
    }

    /// Whether the limit allows the next step. It reports that step, and notes if the limit was reached.
    pub fn has_room(&mut self) -> bool {
        let done = self.chain.steps.len();
        self.chain.reached_limit = done >= self.request.max_steps;
        self.control.report(format!("Chain step {}", done + 1), done, self.request.max_steps);
        !self.chain.reached_limit
    }

    pub fn answer(&mut self, pictures: &[Picture], question: &str, settings: &Settings) -> Result<String> {
        let message = self.request.message(pictures, question);
        self.session.generate_until(&message, settings, self.answer_in, &self.control.quiet())
    }

    /// Answers `proposed`, or the user's step in its place, from that step's images alone.
    pub fn take(&mut self, proposed: ChainStep, is_yes_or_no: bool) -> Result<()> {
        let mut step = ChainStep { stop: false, ..self.given().unwrap_or(proposed) };
        let (pictures, question) = step.alone(&self.request.pictures);
        // A user may have made it another kind of question.
        let is_yes_or_no = is_yes_or_no
            && ["is ", "are ", "does ", "do ", "can "].iter().any(|start| question.to_lowercase().starts_with(start));
        if step.answer.trim().is_empty() {
            let settings = self.settings_for(&question, pictures.len());
            let answer = if is_yes_or_no {
                let system = self.request.system.as_deref();
                let odds = self.session.yes_or_no(system, &pictures, &question, &settings, &self.control.quiet())?;
                step.yes_odds = Some(odds);
                if odds > 0.0 { "Yes" } else { "No" }.into()
            } else {
                step.yes_odds = None;
                self.answer(&pictures, &question, &settings)?
            };
            step.answer = renumber(&answer, pictures.len(), |image| Some(step.images[image] - 1));
            step.method = settings.spec.method;
            step.labels = settings.spec.labels;
            step.answer_edited = false;
        }
        self.chain.steps.push(step);
        Ok(())
    }
}
