//! The chain, and the data that it is trained on.

pub mod chain;
pub mod synthesis;
