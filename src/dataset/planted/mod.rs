//! The audit's questions. Each image of a set holds a fact that no other holds, so no judge is needed. See docs/audit.md.

mod dice;
mod drawing;
mod facts;
mod question;

mod generator;

pub use dice::Dice;
pub use generator::{AuditSpec, Generator, QUESTIONS_OF_A_BLOCK};
pub use question::{FactKind, Planted};
