//! Data sets and scans.

pub mod data_preview;
pub mod data_rows;
pub mod data_set;
pub mod encoding;
pub mod scan;
