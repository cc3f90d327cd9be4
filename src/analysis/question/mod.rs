//! What a user asks, and the images that it refers to.

pub mod asked;
pub mod changes;
pub mod message;
pub mod references;
pub mod request;
pub mod wording;
