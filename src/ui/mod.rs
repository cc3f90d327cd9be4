//! The window. Views draw `State` and say which results they need; two threads bring them.

mod app;
mod errands;
mod files;
mod folders;
mod jobs;
mod launch;
mod preferences;
mod recovery;
mod results;
mod schedule;
mod state;
mod textures;
mod views;
mod worker;

pub use app::{App, Startup};
pub use launch::open_window;
