//! Run files.

mod example;
mod manifest;
mod run;
mod run_file;

pub use example::example_run;
pub use run::{OtherAnswer, Run};
pub use run_file::EXTENSION;
