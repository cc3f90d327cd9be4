//! Which words of an answer leaked.

pub mod described;
pub mod finding;
pub mod words;
