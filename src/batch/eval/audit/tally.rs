//! The baseline's answers so far, for the progress line.

use crate::batch::eval::approach::Approach;
use crate::batch::eval::row_result::RowResult;
use crate::batch::eval::verdict::Metric;
use crate::system::counted;

/// Three blocks, which have sets of three sizes.
const HOPELESS_ERRORS: usize = 12;

#[derive(Default)]
pub struct Tally {
    scored: usize,
    right: usize,
    leaked: usize,
    errors: usize,
}

impl Tally {
    pub fn add(&mut self, row: &RowResult) {
        let Some(scored) = &row.scored else { return self.errors += 1 };
        self.scored += 1;
        self.right += usize::from(scored.score(Approach::BASELINE, Metric::Right) > 0.0);
        self.leaked += usize::from(scored.score(Approach::BASELINE, Metric::Leaked) > 0.0);
    }

    pub fn remark(&self) -> String {
        let errors = if self.errors == 0 { String::new() } else { format!(", with {}", counted(self.errors, "error")) };
        format!(". So far {} right and {} leaked{errors}", self.right, self.leaked)
    }

    /// Whether going on is no use, as with a server that takes no images.
    pub fn has_only_errors(&self) -> bool {
        self.scored == 0 && self.errors >= HOPELESS_ERRORS
    }
}
