//! Builds chains to train on from a folder of images, in four stages that are saved and resume. See docs/chains.md.

mod checks;
mod graph;
mod run;
mod stages;
mod store;
mod training;

pub use run::SynthRequest;
pub use store::{Record, Synthesis};
