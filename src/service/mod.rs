//! Queries, their scheduling and their cache. Every front reaches the model through here.

mod ahead;
mod answers;
mod ask;
mod host;
mod long_run;
mod queries;
mod query;
mod scheduler;
mod worker;

pub use ahead::{LAMBDA_STEPS, MainView, lambda_at};
pub use answers::{AnswerCache, Arrived, Missing};
pub use ask::Ask;
pub use host::Host;
pub use long_run::LongRun;
pub use queries::{
    BaselineReply, Describe, EstimateCost, Load, MapAttention, ModelFacts, ReadPasses, RunControls, ScoreWord,
    ShowPixels, SplitReply, SplitWord, TracedAnswer,
};
pub use query::{Listed, Query};
pub use scheduler::{Agenda, Arrival, Background, Scheduler};
pub use worker::Running;
