//! One test program, since each would be linked on its own. Only the ignored tests need the network.

mod command_line;
mod common;
mod engine;
mod families;
mod hub;
mod pictures;
mod real_models;
mod run_files;
mod window;
