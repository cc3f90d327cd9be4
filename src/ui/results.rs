//! Outputs that have arrived, and the comparison on screen with what is derived from it.

use crate::analysis::{AlphaMark, Comparison, Request, Settings, Step, StepTable};
use std::sync::Arc;
use super::jobs::{Job, Output};

pub const LIMIT_BYTES: usize = 512 << 20;
const TABLE_ROWS: usize = 7;

impl Request {
    /// The key of whatever does not depend on α.
    pub(super) fn without_alpha(&self) -> Self {
        self.with(Settings { alpha: 0.0, ..self.settings })
    }

    pub(super) fn differs_only_in_alpha(&self, other: &Self) -> bool {
        Settings { alpha: other.settings.alpha, ..self.settings } == other.settings
            && (&self.pictures, &self.prompt, &self.start) == (&other.pictures, &other.prompt, &other.start)
    }
}

struct Entry {
    job: Job,
    output: Output,
    last_frame: u64,
}

/// The current model's outputs. Beyond the limit, those that were on screen longest ago are dropped.
#[derive(Default)]
pub struct Results {
    entries: Vec<Entry>,
    pub frame: u64,
}

impl Results {
    pub fn get(&mut self, job: &Job) -> Option<Output> {
        let entry = self.entries.iter_mut().find(|entry| entry.job == *job)?;
        entry.last_frame = self.frame;
        Some(entry.output.clone())
    }

    pub fn has(&self, job: &Job) -> bool {
        self.entries.iter().any(|entry| entry.job == *job)
    }

    pub fn insert(&mut self, job: Job, output: Output) {
        self.entries.retain(|entry| entry.job != job);
        self.entries.push(Entry { job, output, last_frame: self.frame });
        self.entries.sort_by_key(|entry| entry.last_frame);
        let mut bytes = self.bytes();
        while bytes > LIMIT_BYTES && self.entries[0].last_frame + 1 < self.frame {
            bytes -= self.entries.remove(0).output.size_bytes();
        }
    }

    pub fn bytes(&self) -> usize {
        self.entries.iter().map(|entry| entry.output.size_bytes()).sum()
    }

    pub fn forget_failures(&mut self) {
        self.entries.retain(|entry| !matches!(entry.output, Output::Failed(_)));
    }

    pub fn clear(&mut self) {
        self.entries.clear();
    }

    /// The furthest that stored comparisons get towards `request` without the model.
    pub fn comparison(&self, request: &Request) -> Option<Comparison> {
        let stored = self.entries.iter().filter_map(|entry| match &entry.output {
            Output::Comparison(stored) if stored.request.differs_only_in_alpha(request) => {
                stored.at_alpha(request.settings.alpha)
            }
            _ => None,
        });
        stored.max_by_key(|result| (result.finished, result.steps.len()))
    }

    /// Whether a comparison at some α is stored.
    pub fn has_comparison(&self, request: &Request) -> bool {
        self.entries
            .iter()
            .any(|entry| matches!(&entry.job, Job::Compare(stored) if stored.differs_only_in_alpha(request)))
    }
}

/// Computed when the comparison changes, and not in every frame.
pub struct Shown {
    pub comparison: Comparison,
    pub baseline_words: Vec<String>,
    pub words: Vec<String>,
    /// For each step, the image that pushed its token most, and by how many logits.
    pub tints: Vec<Option<(usize, f64)>>,
    pub marks: Vec<AlphaMark>,
    table: std::cell::RefCell<Option<(TableKey, Arc<StepTable>)>>,
}

/// Step, α, and whether it is scale-matched.
type TableKey = (usize, f64, bool);

impl Shown {
    /// Steps that were on screen `before` keep their tints, so that a streamed token costs only its own.
    pub fn new(comparison: Comparison, before: Option<&Self>) -> Self {
        let before = before.filter(|before| before.comparison.settings() == comparison.settings());
        let tint = |step: usize| {
            let Step { token, logits } = &comparison.steps[step];
            let is_same = |old: &Step| old.token == *token && Arc::ptr_eq(&old.logits, logits);
            match before.filter(|before| before.comparison.steps.get(step).is_some_and(is_same)) {
                Some(before) => before.tints[step],
                None => comparison.attribution(step).and_then(|(_, split)| split.strongest_image()),
            }
        };
        Self {
            baseline_words: comparison.vocabulary.spell(&comparison.baseline),
            words: comparison.vocabulary.spell(&comparison.tokens()),
            tints: (0..comparison.steps.len()).map(tint).collect(),
            marks: comparison.alpha_marks(),
            table: None.into(),
            comparison,
        }
    }

    pub fn table(&self, step: usize, alpha: f64, scale_matched: bool) -> Arc<StepTable> {
        let (key, mut cached) = ((step, alpha, scale_matched), self.table.borrow_mut());
        cached.take_if(|(stored, _)| *stored != key);
        cached
            .get_or_insert_with(|| {
                (key, StepTable::new(&self.comparison, step, alpha, scale_matched, TABLE_ROWS).into())
            })
            .1
            .clone()
    }
}
