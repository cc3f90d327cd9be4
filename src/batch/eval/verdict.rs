//! What one approach scored on one row.

use crate::analysis::Cost;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// In the order in which files and reports list them.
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
    Merged,
    MergedAlone,
    SoftC,
    Text,
}

impl Metric {
    /// The shares of target, distractor and merged choices, with both images and with one.
    pub const CHOICES: [Self; 3] = [Self::Accuracy, Self::Distractor, Self::Merged];
    pub const CHOICES_ALONE: [Self; 3] = [Self::AccuracyAlone, Self::DistractorAlone, Self::MergedAlone];

    /// It is a difference of two shares, and so has a sign.
    pub fn is_difference(self) -> bool {
        matches!(self, Self::C | Self::SoftC)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// Shares from 0 to 1, or differences of two.
    pub scores: BTreeMap<Metric, f64>,
    /// The letters chosen, or the reply.
    pub answer: String,
    pub unreadable: bool,
    /// The least probability that a question's letters held in the baseline pass.
    pub letter_mass: Option<f32>,
    pub cost: Cost,
}
