//! LLaVA-OneVision.

mod config;
mod layout;
mod tower;

pub use config::OneVision;
