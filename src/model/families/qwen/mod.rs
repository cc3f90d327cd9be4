//! Qwen2-VL, Qwen2.5-VL and Qwen3-VL.

mod config;
mod layout;
mod merger;
mod positions;
mod tower;

pub use config::QwenVl;
