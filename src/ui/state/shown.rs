//! The comparison on screen, with what is derived from it.

use crate::analysis::{AlphaMark, Comparison, Spot, Step, StepTable};
use crate::method::Pass;
use crate::report::figures::TABLE_ROWS;
use std::sync::Arc;

/// Computed when the comparison changes, and not in every frame.
pub struct Shown {
    pub comparison: Comparison,
    pub marks: Vec<AlphaMark>,
    table: std::cell::RefCell<Option<(TableKey, Arc<StepTable>)>>,
}

#[derive(PartialEq)]
struct TableKey {
    step: Step,
    copy_passes: Vec<Pass>,
    copies: Option<Step>,
    alpha: f64,
    scale_matched: bool,
}

impl Shown {
    pub fn new(comparison: Comparison) -> Self {
        Self { marks: comparison.alpha_marks(), table: None.into(), comparison }
    }

    pub fn table(&self, spot: &Spot, alpha: f64, scale_matched: bool) -> Arc<StepTable> {
        let copies = spot.copies.as_ref().map(|copies| copies.step.clone());
        let key =
            TableKey { step: spot.step.clone(), copy_passes: spot.copy_passes.clone(), copies, alpha, scale_matched };
        let mut cached = self.table.borrow_mut();
        cached.take_if(|(stored, _)| *stored != key);
        cached.get_or_insert_with(|| (key, StepTable::at(spot, alpha, scale_matched, TABLE_ROWS).into())).1.clone()
    }
}
