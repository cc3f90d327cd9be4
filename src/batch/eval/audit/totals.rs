//! What only an audit counts, all of it about the baseline's answers.

use crate::analysis::Verdict;
use crate::batch::eval::approach::Approach;
use crate::batch::eval::row_result::Scored;
use crate::batch::eval::verdict::Metric;
use std::collections::BTreeMap;

/// For the open questions about one place that are answered right alone: whose facts the answers held.
#[derive(Debug, Clone, Default)]
pub struct Confusion {
    pub questions: usize,
    /// By place. An answer may hold several.
    pub read: BTreeMap<usize, usize>,
    pub read_none: usize,
}

#[derive(Debug, Clone, Default)]
pub struct AuditTotals {
    /// By the number of images, and then the asked place.
    pub confusion: BTreeMap<usize, BTreeMap<usize, Confusion>>,
    /// How often the copy passes gave each verdict, for the answers that leaked and for the right ones.
    pub verdicts_of_leaked: BTreeMap<Verdict, usize>,
    pub verdicts_of_right: BTreeMap<Verdict, usize>,
}

impl AuditTotals {
    pub fn add(&mut self, row: &Scored) {
        let Some((planted, answer)) = row.planted.as_ref().zip(row.baseline()) else { return };
        let holds = |metric| row.score(Approach::BASELINE, metric) > 0.0;
        for (metric, counts) in
            [(Metric::Leaked, &mut self.verdicts_of_leaked), (Metric::Right, &mut self.verdicts_of_right)]
        {
            if let Some(tested) = answer.tested.as_ref().filter(|_| holds(metric)) {
                *counts.entry(tested.verdict).or_default() += 1;
            }
        }
        let Some(place) = planted.place.filter(|_| holds(Metric::AccuracyAlone) && !planted.is_yes_or_no) else {
            return;
        };
        let confusion = self.confusion.entry(row.images).or_default().entry(place).or_default();
        confusion.questions += 1;
        confusion.read_none += usize::from(!holds(Metric::Right) && !holds(Metric::Leaked));
        for &read in answer.sources.iter().chain(holds(Metric::Right).then_some(&place)) {
            *confusion.read.entry(read).or_default() += 1;
        }
    }
}
