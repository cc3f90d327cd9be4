//! The command line. Results go to stdout; progress and errors go to stderr.

mod answering;
mod args;
mod captions;
mod chain;
mod check;
mod commands;
mod compare;
mod controls;
mod dispatch;
mod doctor;
mod eval;
mod explain;
mod export;
mod figures;
mod logging;
mod machine;
mod matrix;
mod method;
mod models;
mod names;
mod parameters;
mod preview;
mod probe;
mod question;
mod scan;
mod study;
mod sweep;
mod synth;
mod terminal;
mod trace;

pub use dispatch::run_command_line;
