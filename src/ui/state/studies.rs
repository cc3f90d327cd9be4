//! Advances a sweep, the controls or a matrix. They take many runs, so they start only when the user asks.

use super::notices::Topic;
use super::runner::Study;
use super::whole::State;
use crate::analysis::{Measure, Subject, Sweep};
use crate::batch::Pace;
use crate::service::{Demand, Missing, RunControls};
use crate::store::ControlsRun;
use std::sync::Arc;

enum Progress {
    /// Its size is not known yet.
    Waiting,
    Parts {
        done: usize,
        total: usize,
    },
    /// It is finished, or the user has changed what it was about.
    Over,
    Failed(String),
}

impl State {
    /// Runs after the views, whose needs come first.
    pub fn advance_study(&mut self, window: &egui::Context) {
        let Some(mut running) = self.runner.study.take() else { return };
        let progress = match &running.study {
            _ if !self.runner.is_live => Progress::Over,
            _ if !self.runner.is_loaded() => Progress::Waiting,
            Study::Sweep(subject) => self.advance_sweep(subject, running.pace.total > 0),
            Study::Controls => self.advance_controls(&mut running.controls),
            &Study::Matrix { measure, with_method } => self.advance_matrix(measure, with_method),
        };
        match progress {
            Progress::Waiting => self.runner.study = Some(running),
            Progress::Parts { done, total } if done < total => {
                running.pace = Pace { done, total, ..running.pace };
                running.progress = (total > 1).then(|| running.pace.text());
                self.runner.study = Some(running);
            }
            Progress::Parts { .. } | Progress::Over => {}
            Progress::Failed(cause) => self.notices.warn(Topic::Model, cause),
        }
        // This frame was drawn before the end, and no job will ask for another.
        if self.runner.study.is_none() {
            window.request_repaint();
        }
    }

    fn advance_sweep(&mut self, subject: &Subject, has_begun: bool) -> Progress {
        let results = self.results();
        let mut sweep = match results
            .sweep(subject)
            .filter(|(sweep, changes)| changes.is_empty() && sweep.is_of(subject))
        {
            Some((sweep, _)) => sweep,
            None if has_begun => return Progress::Over,
            None => {
                let shown = self.screen.comparison().filter(|shown| shown.finished && results.changes().is_empty());
                let Some((shown, model)) = shown.zip(self.runner.service.loaded()) else { return Progress::Waiting };
                Sweep::new(self.editor.judged(&shown.request), shown, subject.clone(), model.depth).into()
            }
        };
        self.screen.studies.sweeps.retain(|other| !other.subject.is_like(subject));
        let mut failure = None;
        while let Some((row, next)) = sweep.next_run() {
            match self.runner.service.ask(next, Demand::Need) {
                Ok(readings) => Arc::make_mut(&mut sweep).rows[row].extend(readings.iter().cloned()),
                Err(why) => {
                    failure = why.cause().map(|cause| format!("cannot compute the sweep: {cause}"));
                    break;
                }
            }
        }
        self.screen.studies.sweeps.push(sweep.clone());
        failure.map_or(Progress::Parts { done: sweep.runs_done(), total: sweep.runs() }, Progress::Failed)
    }

    fn advance_controls(&mut self, started: &mut Option<RunControls>) -> Progress {
        let query = RunControls { request: self.editor.request(), pair: self.editor.probe_request().map(Box::new) };
        // A change of the settings stops them, so that they never run unasked.
        if *started.get_or_insert_with(|| query.clone()) != query {
            return Progress::Over;
        }
        match self.runner.service.ask(query.clone(), Demand::Need) {
            Ok(controls) => {
                let pair = query.pair.map(|probe| (self.editor.inputs.pair(), *probe));
                let model = self.results().model_info();
                self.screen.studies.controls =
                    Some(ControlsRun { request: query.request, pair, model, controls }.into());
                Progress::Over
            }
            Err(Missing::Waiting) => Progress::Waiting,
            Err(Missing::Failed(cause)) => Progress::Failed(format!("cannot compute the controls: {cause}")),
        }
    }

    fn advance_matrix(&mut self, measure: Measure, with_method: bool) -> Progress {
        let (matrix, failure) = self.results().current_matrix(measure, with_method, Demand::Need);
        let progress = Progress::Parts { done: matrix.readings.len(), total: matrix.request.every_pair().len() };
        self.screen.studies.keep_matrix(matrix.into());
        failure.map_or(progress, Progress::Failed)
    }
}
