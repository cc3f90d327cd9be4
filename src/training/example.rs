//! What a model is trained on.

use crate::compute::kernels::softmax;
use crate::method::top_indices;
use crate::model::Prompt;
use candle_core::Tensor;
use serde::{Deserialize, Serialize};

/// A distribution keeps this many tokens at most, and none under the floor. The others count as one.
const LIKELY_TOKENS: usize = 8;
const PROBABILITY_FLOOR: f32 = 0.002;

/// One step of a reply.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// The token that the reply goes on with.
    pub token: u32,
    /// The distribution to learn: its likeliest tokens, with their probabilities.
    pub likely: Vec<(u32, f32)>,
    /// In a reply about each image, the place that this step speaks of, from 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<usize>,
}

impl Target {
    pub fn certain(token: u32) -> Self {
        Self { token, likely: vec![(token, 1.0)], place: None }
    }

    pub fn of_logits(token: u32, logits: &[f32]) -> Self {
        let mut probabilities = logits.to_vec();
        softmax(&mut probabilities);
        let best = top_indices(&probabilities, LIKELY_TOKENS).into_iter().map(|id| (id as u32, probabilities[id]));
        let likely = best.filter(|&(id, probability)| id == token || probability >= PROBABILITY_FLOOR).collect();
        Self { token, likely, place: None }
    }
}

/// Words such as "the third image". All that follows them speaks of that place.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Reference {
    pub place: usize,
    /// Where the words end.
    pub end: usize,
}

#[derive(Clone)]
pub struct Example {
    pub prompt: Prompt,
    /// By image number. Examples share their opening for as long as they hold the same tensors.
    pub features: Vec<Tensor>,
    /// Its end counts tokens of the prompt.
    pub reference: Option<Reference>,
    pub reply: Vec<Target>,
    /// The factor of each token's loss.
    pub weight: f32,
}

impl Example {
    /// With at most one image, nothing can leak, so the adapter must change nothing.
    pub fn is_held(&self) -> bool {
        self.prompt.images.len() <= 1
    }
}
