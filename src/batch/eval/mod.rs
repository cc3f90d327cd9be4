//! Scores over a data set: running, resuming, merging, tuning and reporting. See docs/data-sets.md.

mod approach;
mod evaluation;
mod grid;
mod inputs;
mod interval;
mod leaks;
mod marking;
mod naming;
mod plan;
mod reply;
mod results;
mod row_result;
mod score;
mod scoring;
mod search;
mod summary;
mod tune;
mod verdict;

pub use approach::Approach;
pub use evaluation::Evaluation;
pub use grid::Grid;
pub use inputs::RowInputs;
pub use interval::{Figure, Kind, Moments};
pub use marking::Subject;
pub use naming::Naming;
pub use plan::{EvalRequest, Plan, Shard, Task};
pub use results::Results;
pub use row_result::{RowResult, Scored};
pub use scoring::Scoring;
pub use search::{Search, Tuned, advice_on_few_rows};
pub use summary::{Group, Totals};
pub use tune::{TuneRequest, Tuning};
pub use verdict::Metric;
