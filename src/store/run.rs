//! What a user keeps.

use crate::analysis::{Chain, Comparison, Finding, Leaks, Part, Probe, Side, Trace, Watch, Word};
use std::sync::Arc;

#[derive(Debug, Clone)]
pub struct Run {
    pub comparison: Comparison,
    /// The probe, and which two of the images it is about (from 0).
    pub probe: Option<([usize; 2], Arc<Probe>)>,
    /// With the probe's pair and captions.
    pub leaks: Leaks,
    /// Of the two answers, whole or in parts.
    pub traces: Vec<Arc<Trace>>,
    /// The images that the user said the question is about, in place of those that the prompt names.
    pub asked: Option<Vec<usize>>,
    pub watched: Vec<Watch>,
    /// On the same images.
    pub chain: Option<Arc<Chain>>,
}

impl Run {
    pub fn new(comparison: Comparison) -> Self {
        Self {
            comparison,
            probe: None,
            leaks: Leaks::default(),
            traces: Vec::new(),
            asked: None,
            watched: Vec::new(),
            chain: None,
        }
    }

    pub fn asked_images(&self) -> Vec<usize> {
        self.asked.clone().unwrap_or_else(|| self.comparison.request.asked_images())
    }

    /// All that has been traced of one answer.
    pub fn trace(&self, side: Side) -> Option<Trace> {
        let reply = self.comparison.reply(side);
        let mut parts = self.traces.iter().filter(|trace| trace.reply == reply);
        let mut whole = Trace::clone(parts.next()?);
        parts.for_each(|part| whole.merge(part));
        Some(whole)
    }

    /// Those of one answer, if their sources have been traced.
    pub fn words(&self, side: Side) -> Option<Vec<Word>> {
        self.trace(side).filter(|trace| trace.has(&Part::Sources)).map(|trace| trace.words())
    }

    pub fn finding(&self) -> Option<Finding> {
        Some(self.comparison.finding(&self.words(Side::Baseline)?, &self.words(Side::Method)?, &self.asked_images()))
    }
}
