//! The audit, as a task of `eval`: grading by planted facts, its own totals, and two audits side by side.

mod asking;
mod grading;
mod paired;
mod tally;
mod totals;

pub use asking::Auditor;
pub use paired::{Differences, Paired};
pub use tally::Tally;
pub use totals::{AuditTotals, Confusion};
