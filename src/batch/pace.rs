//! Going through rows: progress, and failures that end only their row.

use crate::control::Control;
use crate::dataset::{Case, Row};
use crate::error::{Error, Result, catch_panic};
use std::time::Instant;

/// Reports progress with the time left, at the pace of this sitting.
pub struct Pace<'a> {
    pub stage: &'a str,
    pub done: usize,
    pub total: usize,
    pub since: Option<(Instant, usize)>,
}

impl Pace<'_> {
    /// The progress line, such as "Row 3 of 40, about 2 minutes left".
    pub fn text(&mut self) -> String {
        let (start, done_then) = *self.since.get_or_insert((Instant::now(), self.done));
        let left = (self.done > done_then).then(|| {
            let left =
                start.elapsed().mul_f64(self.total.saturating_sub(self.done) as f64 / (self.done - done_then) as f64);
            format!(", about {} left", indicatif::HumanDuration(left))
        });
        format!("{} {} of {}{}", self.stage, self.done + 1, self.total, left.unwrap_or_default())
    }

    /// Announces the row that starts now, and counts it as done for the next call.
    pub fn next_row(&mut self, control: &Control) -> Result<()> {
        self.next_row_with("", control)
    }

    /// The same, with `remark` after the progress line.
    pub fn next_row_with(&mut self, remark: &str, control: &Control) -> Result<()> {
        control.report(self.text() + remark, self.done, self.total);
        self.done += 1;
        control.check()
    }
}

/// A failure of one row's work as a message, so that the run goes on. Only a cancel or a lost server ends it.
pub fn attempt<T>(row: &Row, work: impl FnOnce(&Case) -> Result<T>) -> Result<Result<T, String>> {
    match catch_panic(|| work(row.case.as_ref().map_err(Error::clone)?)) {
        Err(end @ (Error::Cancelled | Error::Disconnected(_))) => Err(end),
        result => Ok(result.map_err(|cause| format!("{}: {cause}", row.place))),
    }
}
