//! A multiple-choice question, answered by the logits of its letters.

use super::session::Session;
use crate::analysis::{Message, Settings};
use crate::control::Control;
use crate::error::{Result, fail, misuse};
use crate::method::{Pass, PassName, Recipe, log_total};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Letters {
    pub prompt_ids: Vec<u32>,
    /// For each pass that was run, each letter's logit.
    pub logits: BTreeMap<PassName, Vec<f32>>,
    /// The probability that the letters hold together in the first of those passes.
    pub mass: f32,
}

impl Letters {
    pub fn baseline(&self) -> &[f32] {
        &self.logits[&PassName::Baseline]
    }

    /// `f_final`, without a cut-off: a letter that the baseline dislikes may be the right one. Every pass of `recipe` must have been run.
    pub fn mixed(&self, recipe: &Recipe, alpha: f64) -> Vec<f32> {
        recipe.sum(&recipe.terms.iter().map(|term| &self.logits[&term.pass.name]).collect::<Vec<_>>(), alpha)
    }
}

impl Session {
    /// Each pass's next-token logits for the first `count` option letters, after the family's answer prefix.
    pub fn letters(
        &mut self,
        message: Message,
        count: usize,
        settings: &Settings,
        passes: &[Pass],
        control: &Control,
    ) -> Result<Letters> {
        let conventions = self.checkpoint().family.conventions();
        let tokenizer = &self.checkpoint().tokenizer;
        if count > 26 {
            misuse!("{count} options are more than the 26 letters; use fewer");
        }
        let letter = |letter: char| match tokenizer.encode(&format!("{}{letter}", conventions.leading_space))?[..] {
            [token] if (token as usize) < self.checkpoint().vocabulary_size() => Ok(token as usize),
            _ => fail!("the letter {letter} is not one token of this model, so its choices cannot be scored"),
        };
        let tokens: Vec<usize> = ('A'..).take(count).map(letter).collect::<Result<_>>()?;
        let message = Message { reply_start: conventions.answer_prefix, ..message };
        let (prompt, rows) = self.start(&message, &settings.with_length(1), passes, control)?;
        let of_letters = |logits: &[f32]| tokens.iter().map(|&token| logits[token]).collect::<Vec<_>>();
        let first = &rows[0].logits;
        Ok(Letters {
            prompt_ids: prompt.ids.clone(),
            logits: passes.iter().zip(&rows).map(|(pass, row)| (pass.name.clone(), of_letters(&row.logits))).collect(),
            mass: (log_total(&of_letters(first)) - log_total(first)).exp(),
        })
    }
}
