//! One test program, since each would be linked on its own. Only the ignored tests need the network.

mod architecture;
mod chains;
mod command_line;
mod common;
mod controls;
mod conversations;
mod data_sets;
mod describing;
mod edits;
mod engine;
mod families;
mod hub;
mod long_runs;
mod methods;
mod overwriting;
mod pictures;
mod real_models;
mod recipes;
mod release;
mod run_files;
mod scans;
mod service;
mod sweeps;
mod traces;
mod window;
