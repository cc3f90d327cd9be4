//! Masks, the methods as passes and weights, breakpoints and scores, on plain data.

mod breakpoints;
mod chain_text;
mod definition;
mod layers;
mod leak_share;
mod logits;
mod mask;
mod methods;
mod noise;
mod own;
mod pass;
mod recipe;
mod registered;
mod score;
#[cfg(test)]
mod tests;

pub use breakpoints::MAX_ALPHA;
pub use chain_text::{FINAL, STEPS_REQUEST};
pub use definition::{Definition, Parameter, Parameters};
pub use layers::Layers;
pub use leak_share::{LEAST_EVIDENCE_NATS, Leak, Margins, share_text};
pub use logits::{FinalTotals, StepLogits, log_total, top_indices};
pub use mask::{Mask, Masking, Noise};
pub use noise::step_seed;
pub use own::{MAX_GAIN, OwnRecipe};
pub use pass::{Cover, Pass, PassName, Sight};
pub use recipe::{Recipe, Term, Weight};
pub use registered::Method;
pub use score::{Choice, Leakage, Tally, option_order};
