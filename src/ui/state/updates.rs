//! Each frame: act on what has arrived, and tell the scheduler what is wanted.

use super::notices::Topic;
use super::screen::Opened;
use super::server::Server;
use super::whole::State;
use crate::service::{Agenda, Arrival, Demand, ModelFacts};
use crate::ui::disk::{DiskTask, Origin};

impl State {
    pub fn receive_answers(&mut self) {
        for arrival in self.runner.service.receive() {
            match arrival {
                Arrival::Loaded(facts) => self.model_loaded(&facts),
                Arrival::Comparison => self.screen.chosen_for = None,
                Arrival::Stopped(error) => {
                    self.runner.expects_run = false;
                    self.runner.cancel(&mut self.files);
                    self.notices.warn(Topic::Model, error);
                }
                Arrival::LongRun(folder, Ok(())) => self.files.send(DiskTask::Refresh(folder)),
                Arrival::LongRun(_, Err(error)) => self.notices.warn(Topic::Other, error),
            }
        }
        match self.runner.server.as_mut().and_then(Server::take_ended_audit) {
            Some((folder, Ok(()))) => self.files.send(DiskTask::Refresh(folder)),
            Some((_, Err(error))) => self.notices.warn(Topic::Other, error),
            None => {}
        }
        if self.editor.preferences.remote.is_some() {
            self.runner.follow_survey(&mut self.notices);
        }
    }

    fn model_loaded(&mut self, ModelFacts { info, defaults, fallback, warnings, .. }: &ModelFacts) {
        self.follow_defaults(defaults.clone());
        if let Some(reason) = fallback {
            self.notices.tell(reason);
        }
        if !warnings.is_empty() {
            self.notices.warn(Topic::Other, warnings.join(" "));
        }
        let is_other_revision = |Opened { origin, model, .. }: &Opened| {
            !matches!(origin, Origin::Example(_)) && model.name == info.name && model.revision != info.revision
        };
        if self.screen.opened.as_ref().is_some_and(is_other_revision) {
            self.notices.tell(
                "The opened run was made with another revision of this model, so new results may differ from it.",
            );
        }
        self.survey_this_machine();
    }

    /// Puts the newest results for the inputs on screen.
    pub fn refresh_screen(&mut self) {
        self.screen.choose_comparison(self.editor.request(), self.runner.is_live, &mut self.runner.service);
        if let (Some(measured), _) = self.results().measure_pair(Demand::Peek, Demand::Peek) {
            self.screen.measured = Some(measured);
        }
        if let Some(request) = self.runner.chain.clone()
            && let Ok(chain) = self.runner.service.ask(request.clone(), Demand::Peek)
        {
            self.screen.chain = Some((chain, request.pictures));
            self.runner.chain = None;
        }
    }

    pub fn schedule(&mut self) {
        let main = self.results().main_view();
        let is_answered = self
            .screen
            .comparison()
            .is_some_and(|shown| shown.finished && shown.request == main.request && !shown.steps[0].logits.is_stored());
        self.runner.service.schedule(Agenda {
            main,
            is_answered,
            is_live: self.runner.is_live,
            expects_run: self.runner.expects_run && self.runner.server.is_none(),
            chain: self.runner.chain.clone(),
            computes_ahead: self.editor.preferences.precompute,
            watched: self.editor.inputs.watched.clone(),
        });
    }
}
