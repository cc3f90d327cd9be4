//! The window. Views read the state and send commands; two threads bring the results.

mod app;
mod apply;
mod command;
mod context;
mod disk;
mod drawing;
mod events;
mod keys;
mod launch;
mod results;
mod state;
mod views;

pub use app::{App, Startup};
pub use launch::open_window;
