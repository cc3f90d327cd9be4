//! Fetches checkpoints into the Hugging Face cache, in the layout that Python's library reads and writes.

mod client;
mod download;
mod settings;
mod snapshot;

pub use settings::Hub;
pub use snapshot::Snapshot;
