//! The arithmetic of FOCUS: masks, pass weights, breakpoints, attribution and scores, on plain data.

mod breakpoints;
mod logits;
mod mask;
mod mixer;
mod noise;
mod score;
#[cfg(test)]
mod tests;

pub use breakpoints::MAX_ALPHA;
pub use logits::{StepLogits, log_total, top_indices};
pub use mask::{Mask, Masking, Noise, Normalisation};
pub use mixer::{Attribution, Method, Mixer, Pass};
pub use noise::step_seed;
pub use score::{Choice, Leakage, Tally, option_order};
