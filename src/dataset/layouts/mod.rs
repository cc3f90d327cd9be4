//! From each layout's cells to a case.

mod benchmarks;
mod conversations;
mod dispatch;
mod mvbench;
mod options;
mod pairs;
mod questions;
mod reading;

pub use reading::Reading;
