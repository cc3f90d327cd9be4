//! What the user was looking at.

use crate::analysis::{Comparison, DEFAULT_BAND, Side, Verdict};
use serde::{Deserialize, Serialize};
use std::num::NonZeroUsize;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum View {
    #[default]
    Compare,
    Trace,
    Heads,
    Margin,
    Attention,
    Pixels,
    Leakage,
    Sweep,
    Controls,
    Audit,
    Teach,
    DataSet,
    Scan,
    Chain,
    Synthesis,
}

impl View {
    /// The views whose results a run file can hold.
    pub const OF_RUNS: [Self; 8] = [
        Self::Compare,
        Self::Trace,
        Self::Heads,
        Self::Margin,
        Self::Leakage,
        Self::Sweep,
        Self::Controls,
        Self::Chain,
    ];
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    /// The selected step, from 0. `None` follows the first difference.
    pub step: Option<usize>,
    /// The answer that the step is in.
    #[serde(default)]
    pub side: Side,
    /// A token of the word that is traced. `None` follows the most telling word.
    pub traced: Option<(Side, usize)>,
    /// Layers in a band of the trace's map.
    pub band: NonZeroUsize,
    /// The token that the margin is taken over. `None` is the runner-up.
    pub rival: Option<u32>,
}

impl Default for Selection {
    fn default() -> Self {
        Self { step: None, side: Side::Method, traced: None, band: DEFAULT_BAND, rival: None }
    }
}

impl Selection {
    /// The selected token of `comparison`, which must have a step.
    pub fn place(&self, comparison: &Comparison) -> (Side, usize) {
        match self.step.filter(|&step| self.side == Side::Baseline && step < comparison.baseline.len()) {
            Some(step) if comparison.sides().contains(&Side::Baseline) => (Side::Baseline, step),
            _ => (Side::Method, comparison.step_near(self.step)),
        }
    }

    /// The nearest step of the method's answer, for the views that have no other.
    pub fn method_step(&self, comparison: &Comparison) -> usize {
        let (side, step) = self.place(comparison);
        step.min(comparison.plotted_steps(side).saturating_sub(1))
    }
}

/// An earlier result as text, so that it costs no memory and outlives its model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    /// The model, the settings and the images.
    pub description: String,
    pub prompt: String,
    /// The baseline's and the method's, each after its name.
    pub answers: [(String, String); 2],
    /// The verdict on each of those, if it had one. A release's pin has none.
    #[serde(default)]
    pub verdicts: [Option<PinnedVerdict>; 2],
    pub finding: Option<String>,
    /// L and C. A release's pin has its finding here too.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PinnedVerdict {
    pub verdict: Verdict,
    /// Their texts add up to the answer.
    pub words: Vec<PinnedWord>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PinnedWord {
    pub text: String,
    /// From 0. `u8` holds every image's place.
    pub source: Option<u8>,
    pub is_leaked: bool,
}
