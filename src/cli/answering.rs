//! The flags of every command that has the baseline and a method answer a question.

use super::args::RunArguments;
use super::method::MethodArguments;
use super::parameters::AnswerValues;
use super::question::QuestionArguments;
use super::terminal::Terminal;
use crate::analysis::{Choices, Comparison, DecodingOptions, Defaults, ReplyStart, Request, Settings};
use crate::error::{Result, misuse};
use crate::service::{Client, CompareOptions, EstimateCost};
use std::num::NonZeroUsize;

#[derive(clap::Args)]
pub struct AnsweringArguments {
    #[command(flatten)]
    pub question: QuestionArguments,
    /// The most tokens in an answer
    #[arg(long, value_name = "N", default_value_t = DecodingOptions::default().max_tokens)]
    max_tokens: usize,
    /// Make both answers start with this text
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    reply_start: String,
    /// Make both answers start with these token ids, before any --reply-start
    #[arg(long, value_name = "ID,ID", value_delimiter = ',')]
    reply_tokens: Vec<u32>,
    #[command(flatten)]
    values: AnswerValues,
    #[command(flatten)]
    method: MethodArguments,
    #[command(flatten)]
    pub run: RunArguments,
}

impl AnsweringArguments {
    fn settings(&self, defaults: &Defaults) -> Result<Settings> {
        let choices = self.method.choices(&self.run)?;
        Choices { values: self.values.0.over(choices.values), max_tokens: Some(self.max_tokens), ..choices }
            .resolve(defaults)
    }

    /// The request, checked, and still without the model's defaults.
    pub fn request(&self) -> Result<Request> {
        let start = ReplyStart { tokens: self.reply_tokens.clone(), text: self.reply_start.clone() };
        Ok(Request { start, ..self.question.request(self.settings(&Defaults::default())?)? })
    }

    /// Opens the model, and has it answer `request` with its defaults.
    pub fn compare(
        &self,
        request: &Request,
        kept: CompareOptions,
        terminal: &Terminal,
    ) -> Result<(Client, Comparison)> {
        let (mut client, defaults) = self.run.open(terminal)?;
        let request = request.with(self.settings(&defaults)?);
        // What cannot run is refused before the weights are loaded.
        client.ask(&EstimateCost(request.clone()), &terminal.control)?;
        client.keep(kept);
        let comparison = client.ask(&request, &terminal.control)?;
        Ok((client, comparison))
    }
}

/// The step that --step names, from 0, or else the one at which the answers part.
pub fn chosen_step(wanted: Option<NonZeroUsize>, comparison: &Comparison) -> Result<usize> {
    if let Some(step) = wanted.filter(|step| step.get() > comparison.steps.len()) {
        misuse!("there is no step {step}; give --step from 1 to {}", comparison.steps.len());
    }
    Ok(comparison.step_near(wanted.map(|step| step.get() - 1)))
}
