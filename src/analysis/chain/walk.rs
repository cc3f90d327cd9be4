//! A chain while it grows.

use super::steps::{Chain, ChainRequest, ChainStep};
use crate::analysis::question::references::{mentioned, renumber};
use crate::analysis::running::session::Session;
use crate::analysis::running::writing::first_sentence;
use crate::analysis::settings::resolved::Settings;
use crate::control::Control;
use crate::error::Result;
use crate::method::{Parameter, Value};

pub struct Walk<'a> {
    pub session: &'a mut Session,
    pub request: &'a ChainRequest,
    pub control: &'a Control,
    pub chain: Chain,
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

    /// Asked before a step that is wanted.
    pub fn has_room(&mut self) -> bool {
        self.chain.reached_limit = self.chain.steps.len() >= self.request.max_steps;
        self.control.report(
            format!("Chain step {}", self.chain.steps.len() + 1),
            self.chain.steps.len(),
            self.request.max_steps,
        );
        !self.chain.reached_limit
    }

    /// Answers `proposed`, or the user's step in its place, from that step's images alone.
    pub fn take(&mut self, proposed: ChainStep, is_yes_or_no: bool) -> Result<()> {
        let mut step = ChainStep { stop: false, ..self.given().unwrap_or(proposed) };
        let (pictures, question) = step.alone(&self.request.pictures);
        let control = &self.control.quiet();
        // A user may have made it another kind of question.
        let is_yes_or_no = is_yes_or_no
            && ["is ", "are ", "does ", "do ", "can "].iter().any(|start| question.to_lowercase().starts_with(start));
        if step.answer.trim().is_empty() {
            let settings = self.settings_for(&question, pictures.len());
            step.yes_odds = is_yes_or_no
                .then(|| {
                    self.session.yes_or_no(self.request.system.as_deref(), &pictures, &question, &settings, control)
                })
                .transpose()?;
            let answer = match step.yes_odds {
                Some(odds) => if odds > 0.0 { "Yes" } else { "No" }.into(),
                None => self.session.generate_until(
                    &self.request.message(&pictures, &question),
                    &settings,
                    first_sentence,
                    control,
                )?,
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
