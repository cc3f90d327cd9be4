//! What the Python package asks of `leakscope serve`: whole results, as the command line's JSON with a figure.

mod audit;
mod choices;
mod task;

pub use task::ScriptTask;
