//! The comparison on screen, with what is derived from it.

use crate::analysis::{AlphaMark, Comparison, StepTable};
use std::sync::Arc;

const TABLE_ROWS: usize = 7;

/// Computed when the comparison changes, and not in every frame.
pub struct Shown {
    pub comparison: Comparison,
    pub baseline_words: Vec<String>,
    pub words: Vec<String>,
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
    pub fn new(comparison: Comparison) -> Self {
        Self {
            baseline_words: comparison.vocabulary.spell(&comparison.baseline),
            words: comparison.vocabulary.spell(&comparison.tokens()),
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
