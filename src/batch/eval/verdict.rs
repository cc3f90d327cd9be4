//! What one approach scored on one row.

use super::naming::Naming;
use crate::analysis::{self, Cost, Described};
use crate::method::Leak;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The scores, in the order in which files and reports list them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Metric {
    Accuracy,
    AccuracyAlone,
    C,
    Distractor,
    DistractorAlone,
    Group,
    Image,
    /// The answer holds another image's planted fact, though the asked image alone gets the right one.
    Leaked,
    /// The same, for only the questions that are answered right alone.
    LeakedOfReadable,
    /// L. A row has none if its captions do not tell its images apart.
    LeakShare,
    /// The share of answers that have a leaked word.
    LeakedWord,
    /// Accuracy, with written replies that hold the answer among other words counted as right.
    LenientAccuracy,
    /// The answer is not right, though it is for the image alone.
    Lost,
    Merged,
    MergedAlone,
    Neither,
    Other,
    PooledC,
    Right,
    SoftC,
    Text,
    /// The verdict is `unknown`.
    Unjudged,
    /// The share of answers that name the other image's subject: `Merged` and `Other` together. It is not stored.
    WrongSubject,
}

impl Metric {
    /// The shares of target, distractor and merged choices, with both images and with one.
    pub const CHOICES: [Self; 3] = [Self::Accuracy, Self::Distractor, Self::Merged];
    pub const CHOICES_ALONE: [Self; 3] = [Self::AccuracyAlone, Self::DistractorAlone, Self::MergedAlone];

    /// Whether the score is a difference of two shares, and so has a sign.
    pub fn is_difference(self) -> bool {
        matches!(self, Self::C | Self::SoftC | Self::PooledC)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FreeAnswer {
    #[serde(flatten)]
    pub described: Described,
    /// `None` if the row has no words to judge it by.
    pub names: Option<Naming>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// Shares from 0 to 1, or differences of two. L may lie beyond.
    pub scores: BTreeMap<Metric, f64>,
    /// The letters chosen, or the reply.
    pub answer: String,
    pub unreadable: bool,
    /// The least probability that a question's letters held in the baseline pass.
    pub letter_mass: Option<f32>,
    /// The cost of answering. Tracing and L are left out.
    pub cost: Cost,
    /// The answers about the first image and the second, in the describe task.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub free_answers: Vec<FreeAnswer>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub leak: Option<Leak>,
    /// The images whose planted facts leaked, from 0.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<usize>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_cut: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tested: Option<Tested>,
}

/// What the copy passes say of an answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tested {
    pub verdict: analysis::Verdict,
    pub sentence: String,
    /// The loss of the most leaked word.
    pub leak_nats: Option<f32>,
}

impl Verdict {
    pub fn share_of_answers(&self, holds: impl Fn(&FreeAnswer) -> bool) -> f64 {
        self.free_answers.iter().filter(|answer| holds(answer)).count() as f64 / self.free_answers.len().max(1) as f64
    }
}
