//! The one decoding loop.

use super::row::Row;
use super::runner::Engine;
use crate::control::Control;
use crate::error::Result;
use crate::method::{Recipe, step_seed};
use candle_core::{Device, Tensor};
use candle_transformers::generation::LogitsProcessor;
use std::ops::ControlFlow;
use std::sync::Arc;

/// Passes that write one reply together.
pub struct Writer {
    pub recipe: Arc<Recipe>,
    /// One for each of the recipe's terms.
    pub rows: Vec<Row>,
}

pub struct Decoding<'a> {
    pub alpha: f64,
    /// 0 is greedy.
    pub temperature: f64,
    pub seed: u64,
    pub max_tokens: usize,
    /// What every reply starts with.
    pub forced: &'a [u32],
}

/// One writer's token at one step.
pub struct Written {
    /// The writer's place among the writers.
    pub writer: usize,
    pub token: u32,
    /// The logits of the writer's rows, from which the token was chosen.
    pub logits: Vec<Arc<[f32]>>,
    /// The token is a stop token, or the last that `max_tokens` allows.
    pub is_last: bool,
}

impl Decoding<'_> {
    /// Each step has one draw of its own, so that other logits replay the same draws.
    fn choose(&self, recipe: &Recipe, logits: &[Arc<[f32]>], step: usize) -> Result<u32> {
        if let Some(&token) = self.forced.get(step) {
            return Ok(token);
        }
        let mixed = Tensor::new(recipe.mix(logits, self.alpha), &Device::Cpu)?;
        Ok(LogitsProcessor::new(step_seed(self.seed, step), Some(self.temperature), None).sample(&mixed)?)
    }
}

impl Engine {
    /// Writes every writer's reply, with all their rows in one batch. `on_step` gets each step's tokens, and may stop it.
    pub fn decode(
        &mut self,
        writers: Vec<Writer>,
        decoding: &Decoding,
        control: &Control,
        mut on_step: impl FnMut(Vec<Written>) -> ControlFlow<()>,
    ) -> Result<()> {
        let vocabulary = self.model.checkpoint.tokenizer.vocabulary.clone();
        let (recipes, rows): (Vec<_>, Vec<_>) = writers.into_iter().map(|writer| (writer.recipe, writer.rows)).unzip();
        let mut active: Vec<usize> = (0..recipes.len()).collect();
        let mut rows = rows.concat();
        for step in 0..decoding.max_tokens {
            let mut waiting = std::mem::take(&mut rows).into_iter();
            let mut tokens = Vec::new();
            let mut written = Vec::new();
            for writer in std::mem::take(&mut active) {
                let own: Vec<Row> = waiting.by_ref().take(recipes[writer].terms.len()).collect();
                let logits: Vec<_> = own.iter().map(|row| row.logits.clone()).collect();
                let token = decoding.choose(&recipes[writer], &logits, step)?;
                let is_last = vocabulary.stop.contains(&token) || step + 1 == decoding.max_tokens;
                if !is_last {
                    active.push(writer);
                    rows.extend(own);
                    tokens.resize(rows.len(), token);
                }
                written.push(Written { writer, token, logits, is_last });
            }
            if on_step(written).is_break() || active.is_empty() {
                break;
            }
            self.step(&mut rows, &tokens, control)?;
        }
        Ok(())
    }
}
