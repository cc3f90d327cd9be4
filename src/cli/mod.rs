//! The command line. Results go to stdout; progress and errors go to stderr.

mod args;
mod chain;
mod commands;
mod compare;
mod dispatch;
mod eval;
mod method;
mod models;
mod probe;
mod question;
mod scan;
mod synth;
mod terminal;
mod trace;

pub use dispatch::run_command_line;
