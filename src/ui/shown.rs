//! The comparison on screen, with what is derived from it.

use crate::analysis::{AlphaMark, Comparison, Step, StepTable};
use std::sync::Arc;

const TABLE_ROWS: usize = 7;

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

#[derive(PartialEq)]
struct TableKey {
    step: usize,
    alpha: f64,
    scale_matched: bool,
}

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
        let key = TableKey { step, alpha, scale_matched };
        let mut cached = self.table.borrow_mut();
        cached.take_if(|(stored, _)| *stored != key);
        cached
            .get_or_insert_with(|| {
                (key, StepTable::new(&self.comparison, step, alpha, scale_matched, TABLE_ROWS).into())
            })
            .1
            .clone()
    }
}
