//! Masks, the methods as passes and weights, breakpoints and scores, on plain data.

mod breakpoints;
mod chain_text;
mod definition;
mod leak_share;
mod logits;
mod mask;
mod methods;
mod noise;
mod own;
mod parameters;
mod pass;
mod recipe;
mod score;
mod spec;
#[cfg(test)]
mod tests;
mod titles;

pub use chain_text::{FINAL, STEPS_REQUEST};
pub use definition::Definition;
pub use leak_share::{LEAST_EVIDENCE_NATS, Leak, Margins, share_text};
pub use logits::{FinalTotals, StepLogits, log_total, top_indices};
pub use mask::{Mask, Masking, Noise};
pub use methods::Method;
pub use noise::{Draws, step_seed};
pub use own::OwnRecipe;
pub use parameters::declared::{ALPHA_STEPS, Declaration, LAMBDA_STEPS, Parameter, Scope, Stops};
pub use parameters::domain::{Domain, Value};
pub use parameters::layers::Layers;
pub use parameters::values::Values;
pub use pass::{Cover, Pass, PassName, Sent, Sight, copies_of};
pub use recipe::{Images, Recipe, Term, Weight};
pub use score::{Choice, Leakage, Tally, option_order};
pub use spec::MethodSpec;
