//! One chain to train on.

use crate::analysis::ChainStep;
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Record {
    pub id: usize,
    pub images: Vec<usize>,
    pub question: String,
    /// Their images are places in `images`, from 1.
    pub steps: Vec<ChainStep>,
    pub answer: String,
    pub dropped: Option<Reason>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Reason {
    /// A text is missing, a question is none, or an answer is none.
    Empty,
    /// It loops, echoes its question, or equals an earlier record.
    Repeated,
    /// It speaks of things that no profile of its images mentions, or of an image that it lacks.
    Ungrounded,
}
