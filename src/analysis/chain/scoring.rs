//! The chain's answer in the form that a data set scores.

use super::format::{findings, in_words};
use super::steps::ChainRequest;
use crate::analysis::question::references::mentioned;
use crate::analysis::{DecodingOptions, Session, Wording};
use crate::control::Control;
use crate::error::Result;
use crate::method::{Pass, top_indices};

impl Session {
    /// One of `count` options, from what the steps found. `options` is empty if the question lists them.
    pub fn chain_choice(
        &mut self,
        request: &ChainRequest,
        options: &[String],
        count: usize,
        wording: &Wording,
        control: &Control,
    ) -> Result<usize> {
        let chain = self.walk(request, false, control)?;
        let images = request.pictures.len();
        let options: Vec<String> = options.iter().map(|option| in_words(option, images)).collect();
        let names_the_pick =
            |option: &String| chain.picked.is_some_and(|picked| mentioned(option, images) == [picked - 1]);
        if let Some(chosen) = options.iter().position(names_the_pick) {
            return Ok(chosen);
        }
        let text =
            format!("{}\n{}", findings(&chain.steps), wording.choice(&in_words(&request.question, images), &options));
        let letters =
            self.letters(request.message(&[], &text), count, &request.settings, &[Pass::baseline(0)], control)?;
        Ok(top_indices(letters.baseline(), 1)[0])
    }

    /// A short answer of up to `request.settings.options.max_tokens`. The steps' answers have the usual length.
    pub fn chain_reply(&mut self, request: &ChainRequest, wording: &Wording, control: &Control) -> Result<String> {
        let usual = request.settings.with_length(DecodingOptions::default().max_tokens);
        let steps = self.walk(&ChainRequest { settings: usual, ..request.clone() }, false, control)?.steps;
        let question = wording.short(&in_words(&request.question, request.pictures.len()));
        let message = request.message(&[], &format!("{}\n{question}", findings(&steps)));
        self.generate(&message, &request.settings.plain(), control)
    }
}
