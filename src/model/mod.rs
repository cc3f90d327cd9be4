//! Checkpoints, prompts, one decoder, and a folder for each family.

mod adapter;
mod backend;
mod catalog;
mod checkpoint;
mod clip;
mod config;
mod decoder;
mod family;
mod hub;
mod internvl;
mod kernels;
mod onevision;
mod ops;
mod prompt;
mod qwen;
mod smolvlm;
mod template;
mod text_only;
mod tokenizer;
mod vit;
mod vocabulary;
mod weights;

pub use adapter::Adapter;
pub use backend::{Backend, DeviceChoice};
pub use catalog::{DEFAULT_MODEL, Listing, list_models};
pub use checkpoint::{Architecture, Checkpoint, Model};
pub use clip::{Clip, DEFAULT_CLIP};
pub use decoder::{Position, Wanted};
pub use family::{Detail, Layout, Region, Size};
pub use hub::Hub;
pub use kernels::Isa;
pub use ops::KvCache;
pub use prompt::{Chunk, Part, Prompt, place_images};
pub use vocabulary::{Vocabulary, visible};
