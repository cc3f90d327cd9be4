//! Data sets as users download them, read one row at a time. See docs/data-sets.md.

mod answer;
mod case;
mod chat_request;
mod discover;
mod doubt;
mod files;
mod layout;
mod layouts;
mod letters;
mod markers;
mod planted;
mod rows;
mod shards;
mod shared_images;
mod source;
mod table;
mod text_file;
mod video;

pub use answer::{Answer, AnswerForm, Written};
pub use case::{Case, Pair, Question, Row};
pub use chat_request::{ChatForm, ChatRequest, Dialect};
pub use discover::{is_data_file, is_undecodable};
pub use doubt::Doubt;
pub use files::{Dataset, ReadingOptions};
pub use layout::Layout;
pub use planted::{AuditSpec, Dice, FactKind, Generator, Planted, QUESTIONS_OF_A_BLOCK};
pub use table::GUARDED_BRACE;
pub use text_file::{Encoding, read_text};
