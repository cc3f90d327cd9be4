//! The questions that a model can be asked.

mod model;
mod pair;
mod readings;
mod replies;

pub use model::{Describe, EstimateCost, Load, ModelFacts, ShowPixels, SplitReply, SplitWord};
pub use readings::{MapAttention, ReadPasses, ScoreWord, SweepWord};
pub use replies::{AnswerOnly, BaselineReply, RunControls, TracedAnswer};
