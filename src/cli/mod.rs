//! The command line. Results go to stdout; progress and errors go to stderr.

mod answering;
mod args;
mod audit;
mod captions;
mod chain;
mod check;
mod checked;
mod commands;
mod compare;
mod controls;
mod dispatch;
mod doctor;
mod endpoint;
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
mod report;
mod scan;
mod study;
mod sweep;
mod synth;
mod teach;
mod terminal;
mod trace;

pub use dispatch::run_command_line;
