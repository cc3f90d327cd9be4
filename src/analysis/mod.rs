//! What users ask of a model: a file or a folder for each question.

mod chain;
mod compare;
mod controls;
mod inspect;
mod letters;
mod message;
mod probe;
mod references;
mod request;
mod session;
mod settings;
mod similarity;
mod table;
mod wording;
mod writing;

pub use chain::{Chain, ChainRequest, ChainStep, FINAL, findings, instruction, transcript};
pub use compare::{AlphaMark, Comparison, Step};
pub use controls::{Controls, Outcome};
pub use inspect::{Attention, Continuation, Watch};
pub use message::{Estimate, Message};
pub use probe::{Probe, ProbeRequest};
pub use references::{mentioned, renumber};
pub use request::{Exchange, ReplyStart, Request};
pub use session::{Cost, Session};
pub use settings::Settings;
pub use similarity::{Similarity, TOWER, cosine};
pub use table::{Column, StepTable};
pub use wording::Wording;
pub use writing::first_sentence;
