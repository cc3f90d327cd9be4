//! The one reader of references to images, in prompts and in replies. See docs/prompts.md.
//!
//! A text becomes `lexemes`, and runs of those become `phrases`. `reading` resolves each phrase to images, with the
//! help of the prompt's own `labels`. `roles` finds what a question does with each, and `asked` what it is
//! therefore about. `rewriting` changes the references.

mod asked;
mod labels;
mod languages;
mod lexemes;
mod phrases;
mod reading;
mod rewriting;
mod roles;
#[cfg(test)]
mod tests;
mod word_class;

pub use asked::Asked;
pub use labels::Names;
pub use lexemes::{Text, is_image_word};
pub use phrases::Rank;
pub use reading::{Reading, Reference, mentioned};
pub use rewriting::{renumber, with_placeholders};
pub use word_class::Class;
