//! The questions that a model can be asked.

mod model;
mod pair;
mod readings;
mod replies;

pub use model::{Describe, EstimateCost, Load, ModelFacts, ShowPixels, SplitReply, SplitWord};
pub use readings::{MapAttention, ReadPasses, ScoreWord};
pub use replies::{BaselineReply, RunControls, TracedAnswer};
