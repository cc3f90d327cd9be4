//! One question at every point of a grid over the method's parameters. Every cell is computed; none is interpolated.

mod axis;
mod grade;
mod grid;
mod run;

pub use grade::Grade;
pub use grid::Sweep;
pub use run::{Subject, SweepReading, SweepRun};
