//! Which report a run gets.

use super::formats::Report;
use crate::batch::eval::{Results, Task};

impl Results {
    pub fn report(&self) -> Report {
        match self.plan.task {
            Task::Audit => self.report_of_audit(),
            Task::Check => self.report_of_requests(),
            Task::Leakage | Task::Describe | Task::Match | Task::Qa => self.report_of_scores(),
        }
    }
}
