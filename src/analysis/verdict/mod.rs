//! Which words of an answer leaked. See docs/leakage.md.

pub mod checked;
pub mod described;
pub mod finding;
pub mod items;
pub mod judgement;
pub mod judging;
pub mod key_words;
pub mod outline;
pub mod prose;
#[cfg(test)]
mod tests;
pub mod words;
#[cfg(test)]
pub mod written;
