//! SmolVLM and Idefics3.

mod config;
mod layout;
mod tower;

pub use config::SmolVlm;
