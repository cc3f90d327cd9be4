//! One chain to train on.

use crate::analysis::ChainStep;
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Record {
    pub id: usize,
    pub images: Vec<usize>,
    pub question: String,
    /// The steps' images are places in `images`, from 1.
    pub steps: Vec<ChainStep>,
    pub answer: String,
    /// For each step, where its answer's new words come from. Version 1 has none.
    #[serde(default)]
    pub evidence: Vec<Vec<Evidence>>,
    pub dropped: Option<Reason>,
}

/// Words in a row that carry an answer's content, and are not in its question.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Evidence {
    pub words: String,
    /// A place in the record's images, from 1.
    pub source: Option<usize>,
    /// The place that their part of the answer is about.
    pub said_of: Option<usize>,
    /// What the most telling of them loses without its image. That word gives the source.
    pub loss_nats: f32,
    /// The probability of the least likely word, in the baseline pass.
    pub probability: f32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Reason {
    /// A text is missing, a question is none, or an answer is none.
    Empty,
    /// A text loops or echoes its question, or the record equals an earlier record.
    Repeated,
    /// A question assumes what its images' profiles do not agree on, or a text speaks of an image that it lacks.
    Ungrounded,
    /// An answer's content does not have its source in the images of its step.
    Unsourced,
    /// The model gave an answer's content under a third of the probability.
    Unsure,
}
