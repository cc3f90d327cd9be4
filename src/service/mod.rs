//! Queries, their scheduling and their cache. Every front reaches the model through here.

mod ahead;
mod answers;
mod asking;
mod auditing;
mod client;
mod composed;
mod encoded;
mod fixing;
mod host;
mod long_run;
mod queries;
mod query;
mod recorded;
mod scheduler;
mod script;
mod server;
mod server_job;
mod teaching;
mod wire;
mod worker;

pub use ahead::{MainView, lambda_at};
pub use answers::{AnswerCache, Arrived, Missing};
pub use asking::Demand;
pub use auditing::{Audit, AuditOrder};
pub use client::{Client, Overrides};
pub use composed::{ReplyToTrace, TraceOrder};
pub use host::Host;
pub use long_run::LongRun;
pub use queries::{
    AskOtherModel, BaselineReply, CheckedDevice, Decode, Describe, Diagnose, Diagnosis, EstimateCost, Forecast, Load,
    Machine, MapAttention, ModelFacts, NextLogits, Preload, Prepare, RunControls, ScoreWord, ShowPixels, SplitReply,
    SplitWord, Survey, TracedAnswer,
};
pub use query::{Listed, Query};
pub use scheduler::{Agenda, Arrival, Background, Scheduler};
pub use server::serve;
pub use server_job::ServerJob;
pub use teaching::Teaching;
pub use wire::{CompareOptions, Remote, Traffic};
pub use worker::{Running, Wake};
