//! The window. Views draw `State` and say which results they need; two threads bring them.

mod app;
mod errands;
mod files;
mod folders;
mod launch;
mod methods;
mod preferences;
mod readings;
mod recovery;
mod shown;
mod state;
mod textures;
mod turns;
mod updates;
mod views;

pub use app::{App, Startup};
pub use launch::open_window;
