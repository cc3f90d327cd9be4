//! Run files.

mod example;
mod manifest;
mod run_file;

pub use example::example_run;
pub use run_file::{EXTENSION, Run};
