//! Each frame: act on what has arrived, choose what to show, and tell the scheduler what is wanted.

use super::files::{Origin, Task};
use super::shown::Shown;
use super::state::State;
use crate::analysis::Comparison;
use crate::service::{Agenda, Arrival, MainView, ModelFacts};
use crate::store::Run;
use std::rc::Rc;

impl State {
    pub fn receive_answers(&mut self) {
        for arrival in self.service.receive() {
            match arrival {
                Arrival::Loaded(facts) => self.model_loaded(&facts),
                Arrival::Comparison => self.resolved = None,
                Arrival::Stopped(error) => {
                    self.cancel();
                    self.notify(error.to_string(), true);
                }
                Arrival::LongRun(folder, Ok(())) => self.files.send(Task::Refresh(folder)),
                Arrival::LongRun(_, Err(error)) => self.notify(error.to_string(), true),
            }
        }
    }

    fn model_loaded(&mut self, ModelFacts { info, defaults, fallback, .. }: &ModelFacts) {
        if self.preferences.family_lambda.replace(defaults.lambda).is_some_and(|last| last != defaults.lambda) {
            self.preferences.settings.lambda = defaults.lambda;
            self.inputs.methods.iter_mut().for_each(|settings| settings.lambda = defaults.lambda);
            self.waiting_settings().for_each(|settings| settings.lambda = defaults.lambda);
        }
        if self.preferences.detail.is_none() {
            self.waiting_settings().for_each(|settings| settings.detail = defaults.detail);
        }
        if let Some(reason) = fallback {
            self.notify(reason, false);
        }
        let is_other_revision =
            |(run, origin): &(Run, _)| *origin != Origin::Example && run.comparison.model.revision != info.revision;
        if self.opened.as_ref().is_some_and(is_other_revision) {
            self.notify(
                "The opened run was made with another revision of this model, so new results may differ from it.",
                false,
            );
        }
        self.files.send(Task::ListModels(self.preferences.model.device));
    }

    /// Shows the best there is for the inputs. If there is nothing, the last result stays, labelled as out of date.
    pub fn choose_shown(&mut self) {
        let request = self.request();
        let partial = self
            .service
            .running()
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
        let partial = partial.cloned();
        let opened = self.opened.iter().map(|(run, _)| &run.comparison);
        let opened =
            opened.filter(|run| run.request.differs_only_in_alpha(&request) && self.preferences.model.is(&run.model));
        let candidates = opened
            .filter_map(|run| run.at_alpha(request.settings.alpha))
            .chain(self.service.answers.comparison(&request))
            .chain(partial);
        // The model's own result outranks a stored one.
        let is_fresh = |result: &Comparison| result.steps.first().is_some_and(|step| step.logits.is_complete());
        if let Some(best) = candidates.max_by_key(|result| (result.finished, is_fresh(result), result.steps.len())) {
            self.shown = Some(Rc::new(Shown::new(best)));
        }
        self.resolved = Some(request);
    }

    pub fn main_view(&self) -> MainView {
        MainView { request: self.request(), probe: self.probe_request(self.pair, self.settings().lambda) }
    }

    pub fn schedule(&mut self) {
        let main = self.main_view();
        let is_answered = self.shown.as_ref().map(|shown| &shown.comparison).is_some_and(|shown| {
            shown.finished && shown.request == main.request && shown.steps[0].logits.is_complete()
        });
        self.service.schedule(Agenda {
            main,
            is_answered,
            is_live: self.live,
            chain: self.chain.clone(),
            computes_ahead: self.preferences.precompute,
        });
    }
}
