//! Scores over a data set: running, resuming, merging, tuning and reporting. See docs/data-sets.md.

mod figures;
mod interval;
mod plan;
mod reply;
mod report;
mod results;
mod run;
mod score;
mod search;
mod summary;
mod tables;
mod tune;

pub use interval::Figure;
pub use plan::{Approach, EvalRequest, Plan, Shard, Task};
pub use report::Report;
pub use results::{Results, RowResult, Scored};
pub use run::Evaluation;
pub use score::RowInputs;
pub use search::{Grid, Tuned};
pub use summary::Totals;
pub use tables::Table;
pub use tune::{TuneRequest, Tuning};
