//! What a reading of the rows finds, before any is scored.

use crate::dataset::{Answer, AnswerForm, Case, Doubt, Question, Row};
use crate::system::counted;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Survey {
    pub rows: usize,
    pub has_video: bool,
    pub has_written_answers: bool,
    pub unused_columns: BTreeSet<String>,
    /// The forms that some row has beyond doubt.
    answer_forms: Vec<AnswerForm>,
    doubts: BTreeMap<Doubt, Sightings>,
    /// The rows that cannot be read, or that lack an image's file.
    bad_rows: Option<Sightings>,
}

struct Sightings {
    rows: usize,
    first: String,
}

impl Survey {
    pub fn add(&mut self, Row { place, case, doubts, answer_form, unused_columns, .. }: Row) {
        self.rows += 1;
        self.unused_columns.extend(unused_columns);
        let cause = match &case {
            Ok(case) => case.missing_file().map(|path| format!("{} does not exist", path.display())),
            Err(cause) => Some(cause.to_string()),
        };
        if let Some(cause) = cause {
            self.bad_rows.get_or_insert(Sightings { rows: 0, first: format!("{place}: {cause}") }).rows += 1;
        }
        let Ok(case) = case else { return };
        self.answer_forms.extend(answer_form.filter(|form| !self.answer_forms.contains(form)));
        self.has_video |= case.needs_ffmpeg();
        self.has_written_answers |= matches!(case, Case::Question(Question { answer: Answer::Text { .. }, .. }));
        for doubt in BTreeSet::from_iter(doubts) {
            self.doubts.entry(doubt).or_insert(Sightings { rows: 0, first: place.clone() }).rows += 1;
        }
    }

    pub fn bad_rows(&self) -> usize {
        self.bad_rows.as_ref().map_or(0, |bad| bad.rows)
    }

    pub fn bad_rows_warning(&self) -> Option<String> {
        let Sightings { rows, first } = self.bad_rows.as_ref()?;
        Some(format!("{} cannot be scored, starting with {first}.", counted(*rows, "row")))
    }

    /// Warnings about the rows that will be scored.
    pub fn warnings(&self) -> Vec<String> {
        self.doubts.iter().map(warning).collect()
    }

    /// A doubt by which a score could be wrong, which the user must settle before the rows are scored.
    pub fn unsettled_doubt(&self) -> Option<String> {
        let is_in_most_rows = |seen: &Sightings| 2 * seen.rows > self.rows;
        self.doubts
            .iter()
            .find(|(doubt, seen)| doubt.stops_a_run(&self.answer_forms, is_in_most_rows(seen)))
            .map(warning)
    }
}

fn warning((doubt, Sightings { rows, first }): (&Doubt, &Sightings)) -> String {
    doubt.warning(&format!("{}, first in {first}", counted(*rows, "row")))
}
