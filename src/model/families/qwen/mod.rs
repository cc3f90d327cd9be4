//! Qwen2-VL and Qwen2.5-VL.

mod config;
mod layout;
mod tower;

pub use config::QwenVl;
