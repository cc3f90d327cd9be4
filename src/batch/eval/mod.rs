//! Scores over a data set: running, resuming, merging, tuning and reporting. See docs/data-sets.md.

mod interval;
mod plan;
mod reply;
mod results;
mod run;
mod score;
mod search;
mod summary;
mod tune;

pub use interval::{Figure, Kind};
pub use plan::{Approach, EvalRequest, Plan, Shard, Task};
pub use results::{Results, RowResult, Scored};
pub use run::Evaluation;
pub use score::RowInputs;
pub use search::{Grid, Tuned};
pub use summary::{Group, Totals};
pub use tune::{TuneRequest, Tuning};
