//! A step's logits in their sparse form: those of the tokens that matter, for run files and for the wire.

use crate::analysis::Step;
use crate::method::{Recipe, StepLogits};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A step whose logits are stored apart: for each pass, one little-endian f32 for each of `ids`.
#[derive(Serialize, Deserialize)]
pub struct StoredStep {
    pub token: u32,
    pub ids: Vec<u32>,
    pub log_totals: Vec<f32>,
}

impl StoredStep {
    /// Appends its logits to `values`. `wanted` are kept beside the likely tokens.
    pub fn write(Step { token, logits }: &Step, alpha: f64, wanted: &[u32], values: &mut Vec<u8>) -> Self {
        let ids = logits.tokens_to_keep(alpha, &[wanted, &[*token]].concat());
        for row in logits.rows() {
            values.extend(ids.iter().filter_map(|&id| logits.column(id)).flat_map(|column| row[column].to_le_bytes()));
        }
        Self { token: *token, ids, log_totals: logits.log_totals().to_vec() }
    }

    /// Takes its logits from the front of `values`. `None` if they do not fit it.
    pub fn read(self, values: &mut &[u8], recipe: &Arc<Recipe>) -> Option<StepLogits> {
        let Self { token, ids, log_totals } = self;
        let passes = recipe.terms.len();
        let own = values.split_off(..ids.len() * passes * size_of::<f32>())?;
        let own: Vec<f32> = own.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
        let is_sound = passes > 0
            && log_totals.len() == passes
            && ids.is_sorted_by(|a, b| a < b)
            && ids.contains(&token)
            && own.iter().all(|value| value.abs() < 1e30);
        let rows = is_sound.then(|| own.chunks(ids.len()).map(Arc::from).collect())?;
        Some(StepLogits::from_parts(recipe.clone(), Some(ids), rows, log_totals))
    }
}
