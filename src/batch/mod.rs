//! Long runs that write a folder and resume, with their statistics.

mod derived;
pub mod eval;
mod journal;
mod pace;
mod photos;
mod resuming;
pub mod scan;
pub mod synth;
pub mod teach;
mod training_files;

pub use derived::DerivedFiles;
pub use pace::Pace;
