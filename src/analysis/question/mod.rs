//! What a user asks, and the images that it refers to.

pub mod alone;
pub mod changes;
mod follow_up;
pub mod listing;
pub mod message;
pub mod references;
pub mod request;
pub mod wording;
