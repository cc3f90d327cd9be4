//! Each frame: take in what has arrived, choose what to show, and give the model the most urgent job.

use crate::analysis::{Comparison, Request, Settings};
use crate::error::Error;
use crate::store::Run;
use std::rc::Rc;
use super::files::{Origin, Task};
use super::jobs::{Job, Output};
use super::results::{LIMIT_BYTES, Shown};
use super::state::State;

/// The λ slider moves in steps of one over this.
pub const LAMBDA_STEPS: u32 = 20;

pub fn lambda_at(step: u32) -> f64 {
    f64::from(step) / f64::from(LAMBDA_STEPS)
}

impl State {
    pub fn receive_outputs(&mut self) {
        for (order, result) in self.worker.poll() {
            match (result, order.job) {
                _ if order.spec != self.preferences.model => {}
                (Err(Error::Cancelled), _) => {}
                (Ok(Output::Loaded(defaults, revision)), _) => self.model_loaded(defaults, revision),
                (result, job) if let Some(folder) = job.folder() => {
                    self.background.take_if(|background| background.job == job);
                    match result {
                        Ok(_) => self.files.send(Task::Refresh(folder)),
                        Err(error) => self.notify(error.to_string(), true),
                    }
                }
                (Ok(output), job) => {
                    self.resolved.take_if(|_| matches!(job, Job::Compare(_)));
                    self.results.insert(job, output);
                }
                (Err(error), job) if job == Job::Load || job == Job::Compare(self.request()) => {
                    self.cancel();
                    self.notify(error.to_string(), true);
                }
                // The view that asked for it shows the message.
                (Err(error), job) => self.results.insert(job, Output::Failed(error.to_string())),
            }
        }
    }

    fn model_loaded(&mut self, defaults: Settings, revision: Option<String>) {
        if self.preferences.family_lambda.replace(defaults.lambda).is_some_and(|last| last != defaults.lambda) {
            self.preferences.settings.lambda = defaults.lambda;
            self.waiting_settings().for_each(|settings| settings.lambda = defaults.lambda);
        }
        if self.preferences.detail.is_none() {
            self.waiting_settings().for_each(|settings| settings.detail = defaults.detail);
        }
        let is_other_revision =
            |(run, origin): &(Run, _)| *origin != Origin::Example && run.comparison.model.revision != revision;
        if self.opened.as_ref().is_some_and(is_other_revision) {
            self.notify(
                "The opened run was made with another revision of this model, so new results may differ from it.",
                false,
            );
        }
        (self.loaded, self.loading) = (Some(defaults), false);
        self.results.forget_failures();
        self.files.send(Task::ListModels(self.preferences.model.device));
    }

    /// Shows the best there is for the inputs. If there is nothing, the last result stays, labelled as out of date.
    pub fn choose_shown(&mut self) {
        let request = self.request();
        let partial = self
            .worker
            .running
            .as_ref()
            .and_then(|running| running.partial.as_ref())
            .filter(|partial| partial.request == request);
        let shown = self.shown.as_ref().map(|shown| &shown.comparison).filter(|shown| shown.request == request);
        let length = |result: &Comparison| (result.steps.len(), result.baseline.len());
        let has_grown = partial.is_some_and(|partial| {
            shown.is_none_or(|shown| {
                !shown.finished && length(partial).0 >= length(shown).0 && length(partial) != length(shown)
            })
        });
        if self.resolved.as_ref() == Some(&request) && !has_grown {
            return;
        }
        let opened = self.opened.iter().map(|(run, _)| &run.comparison);
        let opened =
            opened.filter(|run| run.request.differs_only_in_alpha(&request) && self.preferences.model.is(&run.model));
        let candidates = opened
            .filter_map(|run| run.at_alpha(request.settings.alpha))
            .chain(self.results.comparison(&request))
            .chain(partial.cloned());
        // The model's own result outranks a stored one.
        let is_fresh = |result: &Comparison| result.steps.first().is_some_and(|step| step.logits.is_complete());
        if let Some(best) = candidates.max_by_key(|result| (result.finished, is_fresh(result), result.steps.len())) {
            self.shown = Some(Rc::new(Shown::new(best, self.shown.as_deref())));
        }
        self.resolved = Some(request);
    }

    /// Whether moving λ to `lambda` needs no work.
    pub fn is_ready(&self, request: &Request, lambda: f64) -> bool {
        self.results.has_comparison(&request.with(Settings { lambda, ..request.settings }))
            && self.probe_request(self.pair, lambda).is_none_or(|probe| self.results.has(&Job::Probe(probe)))
    }

    /// The nearest λ that is not ready: every step close by, and every other step beyond.
    fn idle_job(&self, request: &Request) -> Option<Job> {
        let one_more = self.shown.as_ref()?.comparison.size_bytes() * 2;
        if !self.preferences.precompute || self.results.bytes() + one_more > LIMIT_BYTES * 3 / 4 {
            return None;
        }
        let distance = |step: &u32| ((lambda_at(*step) - request.settings.lambda).abs() * 1000.0).round() as u32;
        let mut steps: Vec<u32> = (0..=LAMBDA_STEPS).filter(|step| step % 2 == 0 || distance(step) <= 50).collect();
        steps.sort_by_key(distance);
        steps.into_iter().map(lambda_at).find_map(|lambda| {
            let neighbour = request.with(Settings { lambda, ..request.settings });
            let probe = self.probe_request(self.pair, lambda).map(Job::Probe).filter(|probe| !self.results.has(probe));
            if self.results.has_comparison(&neighbour) { probe } else { Some(Job::Compare(neighbour)) }
        })
    }

    /// Returns whether the job is only computing ahead.
    pub fn schedule(&mut self) -> bool {
        let (request, needs) = (self.request(), std::mem::take(&mut self.needs));
        let can_run = self.live && self.loaded.is_some();
        let is_answered = self.shown.as_ref().is_some_and(|shown| {
            let shown = &shown.comparison;
            shown.finished
                && shown.request == request
                && self.results.has_comparison(&request)
                && shown.steps[0].logits.is_complete()
        });
        let urgent = match () {
            () if self.loading => Some(Job::Load),
            () if let Some(chain) = self.waiting_chain() => Some(chain),
            () if can_run && !is_answered => Some(Job::Compare(request.clone())),
            () => needs.into_iter().find(|job| can_run || !job.needs_weights()),
        };
        let urgent = urgent.or(self.background.as_ref().map(|background| background.job.clone()));
        let is_ahead = urgent.is_none();
        let Some(wanted) = urgent.or_else(|| can_run.then(|| self.idle_job(&request)).flatten()) else {
            self.worker.cancel();
            return false;
        };
        let is_on_it = self.worker.running.as_ref().is_some_and(|running| match (&running.order.job, &wanted) {
            _ if running.order.spec != self.preferences.model => false,
            // α plays no part until decoding starts, and a restart would lose the image that is being encoded.
            (Job::Compare(old), Job::Compare(new)) if is_ahead || running.partial.is_none() => {
                old.differs_only_in_alpha(new)
            }
            (old, new) => old == new,
        });
        if !is_on_it {
            self.worker.start(&self.preferences.model, wanted);
        }
        is_ahead
    }
}
