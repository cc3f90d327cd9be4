//! Checkpoints, prompts, one decoder, and a folder for each family.

mod adapter;
mod catalog;
mod checkpoint;
mod clip;
mod config;
mod decoder;
mod families;
mod family;
mod fetch;
mod prompt;
mod template;
mod tokenizer;
mod vocabulary;
mod weights;

pub use adapter::Adapter;
pub use catalog::{DEFAULT_MODEL, Listing, list_models};
pub use checkpoint::{Architecture, Checkpoint, Model};
pub use clip::{Clip, DEFAULT_CLIP};
pub use decoder::{Position, Wanted};
pub use family::{Detail, Layout, Region, Size};
pub use prompt::{Chunk, Part, Prompt, place_images};
pub use vocabulary::{Vocabulary, visible};
