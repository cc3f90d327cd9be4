//! One test program, since each would be linked on its own. Only the ignored tests need the network.

mod common;
mod engine;
mod families;
mod pictures;
mod real_models;
