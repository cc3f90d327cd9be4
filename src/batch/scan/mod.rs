//! Finds the pairs that leak most among unlabelled photos. See docs/data-sets.md.

mod pairs;
mod run;
mod store;

pub use run::{ScanRequest, Scanner};
pub use store::{Scan, ScannedPair};
