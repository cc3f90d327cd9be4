//! Chooses a token.

use candle_core::{Device, Tensor};
use candle_transformers::generation::LogitsProcessor;
use crate::error::Result;
use crate::method::step_seed;

/// The index of the token chosen at `step`; the best one at temperature 0.
/// Each step has one draw of its own, so that other logits replay the same draws.
pub fn sample(logits: &[f32], temperature: f64, seed: u64, step: usize) -> Result<u32> {
    let logits = Tensor::from_slice(logits, logits.len(), &Device::Cpu)?;
    Ok(LogitsProcessor::new(step_seed(seed, step), Some(temperature), None).sample(&logits)?)
}
