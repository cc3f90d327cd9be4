//! The memory that training takes beside the loaded model.

use super::lora::{RANK, sizes};
use crate::model::{Model, TextConfig};

/// A parameter, its two moments, its gradient, and their copies within a step.
const COPIES_OF_A_PARAMETER: usize = 10;
/// The score matrices that candle's ops hold while one layer's attention runs backward.
const COPIES_OF_THE_SCORES: usize = 12;
const COPIES_OF_THE_LOGITS: usize = 6;

/// The largest step of a run.
#[derive(Debug, Clone, Copy)]
pub struct StepSize {
    pub tokens: usize,
    pub targets: usize,
}

pub fn training_bytes(model: &Model, step: StepSize) -> u64 {
    let (config, backend) = (&model.checkpoint.text, &model.backend);
    let TextConfig { hidden_size: hidden, intermediate_size: inner, num_hidden_layers: layers, heads, .. } = *config;
    let norms = if config.has_head_norms { 3 * heads.width() } else { 0 };
    let kept_of_a_token = 6 * hidden + heads.query_width() + 3 * heads.width() + 2 * inner + norms;
    // The allocator's slack, and the gradients of the layer at work.
    let activations = step.tokens * kept_of_a_token * (layers + layers / 4 + 2) * backend.dtype.size_in_bytes();
    let sizes = sizes(config);
    let parameters = layers * RANK * sizes.iter().map(|(inputs, outputs)| inputs + outputs).sum::<usize>();
    let whitening = layers * (hidden.pow(2) + heads.query_width().pow(2));
    let in_f32 =
        whitening + COPIES_OF_A_PARAMETER * parameters + COPIES_OF_THE_LOGITS * step.targets * config.vocab_size;
    let of_the_backend = if backend.isa.is_some() {
        // The transposed weights.
        let attention = sizes.iter().map(|(inputs, outputs)| inputs * outputs).sum::<usize>();
        (layers * (attention + 3 * hidden * inner) + config.vocab_size * hidden)
            * model.decoder.weight_type().size_in_bytes()
    } else {
        COPIES_OF_THE_SCORES * heads.query * step.tokens * step.tokens * size_of::<f32>()
    };
    (activations + in_f32 * size_of::<f32>() + of_the_backend) as u64
}
