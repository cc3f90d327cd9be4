//! Audits, teaching, data sets and scans.

pub mod audit;
mod audit_failures;
mod audit_setup;
pub mod data_preview;
pub mod data_rows;
pub mod data_set;
pub mod encoding;
pub mod scan;
pub mod teach;
