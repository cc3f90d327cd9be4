//! The questions that a model can be asked.

mod machine;
mod model;
mod preparing;
mod replies;

pub use machine::{CheckedDevice, Diagnose, Diagnosis, Machine, Survey};
pub use model::{Decode, Describe, EstimateCost, Forecast, Load, ModelFacts, ShowPixels, SplitReply, SplitWord};
pub use preparing::{Preload, Prepare};
pub use replies::{
    AskOtherModel, BaselineReply, FullLogits, MapAttention, NextLogits, RunControls, ScoreWord, TracedAnswer,
};
