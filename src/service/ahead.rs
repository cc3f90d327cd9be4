//! The values of λ that are computed before the slider gets there.

use super::answers::AnswerCache;
use super::query::Query;
use crate::analysis::{ProbeRequest, Request, Settings};

/// The λ slider moves in steps of one over this.
pub const LAMBDA_STEPS: u32 = 20;

pub fn lambda_at(step: u32) -> f64 {
    f64::from(step) / f64::from(LAMBDA_STEPS)
}

/// What the main view shows, and so what a move of λ needs.
pub struct MainView {
    pub request: Request,
    pub probe: Option<ProbeRequest>,
}

impl MainView {
    /// The first query that a move to `lambda` would have to wait for.
    pub fn lacks_at(&self, lambda: f64, answers: &AnswerCache) -> Option<Query> {
        let request = self.request.with(Settings { lambda, ..self.request.settings });
        if !answers.has_comparison(&request) {
            return Some(request.into());
        }
        let probe = self.probe.clone()?;
        Some(ProbeRequest { settings: Settings { lambda, ..probe.settings }, ..probe }.into())
            .filter(|probe| !answers.has(probe))
    }

    /// For the nearest λ that is not ready: every step close by, and every other step beyond.
    pub fn next_ahead(&self, answers: &AnswerCache) -> Option<Query> {
        if !answers.has_room_ahead() {
            return None;
        }
        let distance = |step: &u32| ((lambda_at(*step) - self.request.settings.lambda).abs() * 1000.0).round() as u32;
        let mut steps: Vec<u32> = (0..=LAMBDA_STEPS).filter(|step| step % 2 == 0 || distance(step) <= 50).collect();
        steps.sort_by_key(distance);
        steps.into_iter().find_map(|step| self.lacks_at(lambda_at(step), answers))
    }
}
