//! Long runs that write a folder and resume, with their statistics.

pub mod eval;
mod journal;
mod pace;
mod photos;
pub mod scan;
pub mod synth;

pub use pace::Pace;
