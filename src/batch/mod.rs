//! Long runs that write a folder and resume, with their statistics.

pub mod eval;
mod journal;
pub mod synth;
