//! The report of a data set's scores.

mod audit;
mod audit_finding;
mod by_task;
mod formats;
mod json;
mod paired;
mod requests;
mod table;
mod tables;
mod taught;
mod tracing;
mod tuning;
mod warnings;

pub use formats::Report;
pub use table::{Cell, Table};
