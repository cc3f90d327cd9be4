//! Reads from passes along a reply that is held fixed.

use super::extend::{LogitsByPiece, grain_of};
use super::row::Row;
use super::runner::Engine;
use crate::control::Control;
use crate::error::{Result, misuse};
use crate::method::log_total;
use crate::model::{Batch, Wanted};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// What to read. Layers count from 0, and a range may reach past the last one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tap {
    /// One line, with the log-probability of each token of the reply.
    LogProbabilities,
    /// A line for each layer, with the last token's attention on every token, averaged over the heads.
    Attention { layers: Range<usize> },
    /// A line for each layer, with the last token's state after it.
    Residual { layers: Range<usize> },
    /// A line for each layer, with the logits that the final norm and the output head make of that state.
    Logits { layers: Range<usize> },
}

/// The lines that a tap read from one pass.
pub type Reading = Vec<Vec<f32>>;

impl Engine {
    /// For each row, the logits that each token of `reply` would be chosen from.
    pub fn logits_along(&mut self, rows: &[Row], reply: &[u32], control: &Control) -> Result<LogitsByPiece> {
        self.check_tokens(reply)?;
        let Some((_, earlier)) = reply.split_last() else { return Ok(vec![Vec::new(); rows.len()]) };
        let mut logits = self.feed(&mut rows.to_vec(), earlier, control)?;
        for (logits, row) in logits.iter_mut().zip(rows) {
            logits.insert(0, row.logits.clone());
        }
        Ok(logits)
    }

    /// A reading for each of `rows`, which stand at the start of `reply`.
    pub fn read(&mut self, rows: &[Row], reply: &[u32], tap: &Tap, control: &Control) -> Result<Vec<Reading>> {
        let (wanted, layers) = match tap {
            Tap::LogProbabilities => {
                let line = |steps: &[std::sync::Arc<[f32]>]| {
                    steps.iter().zip(reply).map(|(logits, &token)| logits[token as usize] - log_total(logits)).collect()
                };
                return Ok(self.logits_along(rows, reply, control)?.iter().map(|steps| vec![line(steps)]).collect());
            }
            Tap::Attention { layers } => (Wanted::Attention, layers),
            Tap::Residual { layers } => (Wanted::Residual, layers),
            Tap::Logits { layers } => (Wanted::Lens, layers),
        };
        let depth = self.model.checkpoint.text.num_hidden_layers;
        let layers = layers.start..layers.end.min(depth);
        if layers.is_empty() {
            misuse!("a tap from layer {} reads no layer; this model has layers 0 to {}", layers.start, depth - 1);
        }
        let mut rows = rows.to_vec();
        self.feed(&mut rows, reply, control)?;
        let read = |row: Row| Ok(self.run_last_token_again(row, wanted, control)?[layers.clone()].to_vec());
        rows.into_iter().map(read).collect()
    }

    /// The cache keeps only keys and values, so what lies between them is computed when it is asked for.
    fn run_last_token_again(&mut self, mut row: Row, wanted: Wanted, control: &Control) -> Result<Reading> {
        self.run(|engine| {
            row.cache.pop_token()?;
            let place = row.cache.tokens();
            let batch = Batch {
                embeddings: engine.model.decoder.embed(&[row.last_token])?,
                positions: &[[row.last_position; 3]],
                caches: std::slice::from_ref(&row.cache),
                effects: &[row.effects.on(&(place..place + 1))],
                is_stepwise: true,
                grain: grain_of(row.ends_in_reply),
                batched: None,
            };
            let lines = engine.model.decoder.forward(&batch, wanted, control)?.values;
            match wanted {
                Wanted::Lens => {
                    lines.iter().map(|line| Ok(engine.checked_logits(line, &row.effects)?.to_vec())).collect()
                }
                _ => Ok(lines),
            }
        })
    }
}
