//! InternVL3, in transformers' layout and the original one.

mod config;
mod layout;
mod tower;

pub use config::InternVl;
