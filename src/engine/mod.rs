//! Runs passes on a model, and does each piece of work once.
//!
//! A pass is a chain of chunks: text up to the end of each image, the rest of the prompt, then one token at a time.
//! Each chunk's key is a hash of its parent's key and its own content. Equal keys within a batch are computed once,
//! and earlier ones come from the cache. That one rule gives the prefix tree, the baseline that shares FOCUS's row,
//! the cheap new prompt, and the α change that decodes only from the first new token.

mod cache;
mod disk;
mod runner;
mod sampler;
mod view;

pub use runner::{CacheLimits, Engine, Row};
pub use sampler::sample;
pub use view::View;
