//! The report of a data set's scores.

mod formats;
mod json;
mod tables;

pub use formats::Report;
pub use tables::{Table, points};
