//! The report of a data set's scores.

mod formats;
mod json;
mod table;
mod tables;
mod tracing;
mod tuning;
mod warnings;

pub use formats::Report;
pub use table::{Cell, Table};
