//! The questions that a model can be asked.

mod machine;
mod model;
mod preparing;
mod readings;
mod replies;

pub use machine::{CheckedDevice, Diagnose, Diagnosis, Machine, Survey};
pub use model::{Decode, Describe, EstimateCost, Forecast, Load, ModelFacts, ShowPixels, SplitReply, SplitWord};
pub use preparing::{Preload, Prepare};
pub use readings::{MapAttention, NextLogits, ScoreWord};
pub use replies::{BaselineReply, RunControls, TracedAnswer};
