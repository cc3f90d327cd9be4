//! Checkpoints, prompts, one decoder, and a folder for each family.

mod adapter;
mod architecture;
mod catalog;
mod checkpoint;
mod clip;
mod config;
mod conversation;
mod decoder;
mod edit;
mod effects;
mod families;
mod family;
mod fetch;
mod identity;
mod loaded;
mod memory;
mod prompt;
mod template;
mod text_config;
mod tokenizer;
mod vocabulary;
mod weights;

pub use architecture::Architecture;
pub use catalog::{DEFAULT_MODEL, Listing, list_models};
pub use checkpoint::{Checkpoint, Processing};
pub use clip::{Clip, DEFAULT_CLIP};
pub use conversation::{Conversation, Part, place_images};
pub use decoder::{Batch, Position, Wanted};
pub use edit::{Edit, Span};
pub use effects::Effects;
pub use families::SMOLVLM;
pub use family::{Detail, Layout, Region, Size, Tower};
pub use identity::{ModelInfo, ModelSpec};
pub use loaded::Model;
pub use prompt::{Chunk, ChunkKind, Prompt};
pub use vocabulary::{Vocabulary, visible};
