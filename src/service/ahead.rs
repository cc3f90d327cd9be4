//! The values of λ that are computed before the slider gets there.

use super::answers::AnswerCache;
use super::query::Query;
use crate::analysis::{ProbeRequest, Request, Side, TracePart};
use crate::method::{LAMBDA_STEPS, Parameter};

pub fn lambda_at(step: u32) -> f64 {
    f64::from(step) / f64::from(LAMBDA_STEPS)
}

/// What the main view shows, and so what a move of λ needs.
pub struct MainView {
    pub request: Request,
    /// The same, with the user's choice of asked images and of the parts' images.
    pub judged: Request,
    pub probe: Option<ProbeRequest>,
}

impl MainView {
    fn request_at(&self, lambda: f64) -> Request {
        self.request.with(self.request.settings.with(Parameter::Lambda, lambda))
    }

    fn probe_at(&self, lambda: f64) -> Option<ProbeRequest> {
        self.probe
            .clone()
            .map(|probe| ProbeRequest { settings: probe.settings.with(Parameter::Lambda, lambda), ..probe })
    }

    /// The first query that the answers and C would have to wait for after a move to `lambda`.
    pub fn lacks_at(&self, lambda: f64, answers: &AnswerCache) -> Option<Query> {
        let request = self.request_at(lambda);
        if !answers.has_comparison(&request) {
            return Some(request.into());
        }
        self.probe_at(lambda).map(Query::from).filter(|probe| !answers.has(probe))
    }

    /// What the verdict on the method's answer needs there.
    fn lacks_verdict_at(&self, lambda: f64, answers: &AnswerCache) -> Option<Query> {
        let comparison = answers.stored_comparison(&self.request_at(lambda))?;
        let copies = self.judged.outline_of_side(comparison, Side::Method).copies();
        let queries = [TracePart::Sources, copies].map(|part| comparison.trace_request(Side::Method, part).into());
        queries.into_iter().find(|query| !answers.has(query))
    }

    /// The next query for the nearest λ that is not ready: every step close by, and every other step beyond.
    pub fn next_ahead(&self, answers: &AnswerCache) -> Option<Query> {
        if !self.request.settings.spec.takes(Parameter::Lambda) || !answers.has_room_ahead() {
            return None;
        }
        let distance = |step: &u32| ((lambda_at(*step) - self.request.settings.lambda()).abs() * 1000.0).round() as u32;
        let mut steps: Vec<u32> = (0..=LAMBDA_STEPS).filter(|step| step % 2 == 0 || distance(step) <= 50).collect();
        steps.sort_by_key(distance);
        let mut lambdas = steps.into_iter().map(lambda_at);
        lambdas.find_map(|lambda| self.lacks_at(lambda, answers).or_else(|| self.lacks_verdict_at(lambda, answers)))
    }
}
