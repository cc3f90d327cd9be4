//! Sweeps, the controls and matrices. They take many runs, so they start only when the user asks.

use super::notices::Topic;
use super::state::{Errand, State, Study};
use crate::analysis::{Changes, Matrix, MatrixReading, MatrixRequest, Measure, Subject, Sweep};
use crate::batch::Pace;
use crate::service::{Missing, RunControls};
use crate::store::ControlsRun;
use std::sync::Arc;

/// How many parts are done, of how many.
type Progress = Result<(usize, usize), String>;

/// `None` while it is waited for.
fn arrived<T>(answer: Result<T, Missing>) -> Result<Option<T>, String> {
    match answer {
        Ok(answer) => Ok(Some(answer)),
        Err(Missing::Waiting) => Ok(None),
        Err(Missing::Failed(cause)) => Err(cause),
    }
}

impl State {
    pub fn start_study(&mut self, study: Study) {
        self.run();
        let stage = if matches!(study, Study::Matrix(..)) { "Pair" } else { "Run" };
        self.errand =
            self.live.then_some(Errand { study, pace: Pace { stage, done: 0, total: 0, since: None }, controls: None });
    }

    /// After the views, whose needs come first.
    pub fn advance_study(&mut self, context: &egui::Context) {
        let Some(mut errand) = self.errand.take() else { return };
        if !self.live {
            return context.request_repaint();
        }
        let has_begun = errand.pace.total > 0;
        let progress = match &errand.study {
            _ if !self.is_loaded() => Ok((0, 0)),
            Study::Sweep(subject) => self.advance_sweep(subject, has_begun),
            Study::Controls => self.advance_controls(&mut errand.controls),
            &Study::Matrix(measure, with_method) => self.advance_matrix(measure, with_method),
        };
        match progress {
            Ok((done, total)) if total > 0 && done == total => {}
            Ok((done, total)) => {
                errand.pace = Pace { done, total, ..errand.pace };
                self.errand = Some(errand);
            }
            Err(cause) => self.notices.warn(Topic::Model, cause),
        }
        // This frame was drawn before the end, and no job will ask for another.
        if self.errand.is_none() {
            context.request_repaint();
        }
    }

    /// The sweep of a subject like this one, with why it is out of date.
    pub fn sweep(&self, subject: &Subject) -> Option<(Arc<Sweep>, Changes)> {
        let sweep = self.studies.sweeps.iter().find(|sweep| sweep.subject.is_like(subject))?;
        Some((sweep.clone(), sweep.changes(&self.request(), subject, &self.preferences.model)))
    }

    fn advance_sweep(&mut self, subject: &Subject, has_begun: bool) -> Progress {
        let mut sweep = match self.sweep(subject).filter(|(sweep, changes)| changes.is_empty() && sweep.is_of(subject))
        {
            Some((sweep, _)) => sweep,
            // The user has changed what it was about.
            None if has_begun => return Ok((1, 1)),
            None => {
                let shown = self.shown.as_ref().filter(|shown| shown.comparison.finished && self.changes().is_empty());
                let Some((shown, model)) = shown.zip(self.service.loaded()) else { return Ok((0, 0)) };
                Sweep::new(&shown.comparison, subject.clone(), model.depth).into()
            }
        };
        self.studies.sweeps.retain(|other| !other.subject.is_like(subject));
        let mut outcome = Ok(());
        while let Some((row, next)) = sweep.next_run() {
            match arrived(self.need(next)) {
                Ok(Some(readings)) => Arc::make_mut(&mut sweep).rows[row].extend(readings.iter().cloned()),
                stopped => {
                    outcome = stopped.map(drop).map_err(|cause| format!("cannot compute the sweep: {cause}"));
                    break;
                }
            }
        }
        self.studies.sweeps.push(sweep.clone());
        outcome.map(|()| (sweep.runs_done(), sweep.runs()))
    }

    /// The last controls, with why they are out of date.
    pub fn controls(&self) -> Option<(Arc<ControlsRun>, Changes)> {
        let run = self.studies.controls.clone()?;
        let mut changes = Changes::of_model(&run.model, &self.preferences.model).request(&run.request, &self.request());
        if let Some(((_, old), new)) =
            run.pair.as_ref().zip(self.probe_request(self.pair)).filter(|_| changes.is_empty())
        {
            changes = changes.probe(old, &new);
        }
        Some((run, changes))
    }

    fn advance_controls(&mut self, asked: &mut Option<RunControls>) -> Progress {
        let query = RunControls { request: self.request(), pair: self.probe_request(self.pair) };
        // A change of the settings stops them, so that they never run unasked.
        if *asked.get_or_insert_with(|| query.clone()) != query {
            return Ok((1, 1));
        }
        let controls =
            arrived(self.need(query.clone())).map_err(|cause| format!("cannot compute the controls: {cause}"))?;
        let Some((controls, model)) = controls.zip(self.service.loaded()) else { return Ok((0, 1)) };
        let pair = query.pair.map(|probe| (self.pair, probe));
        self.studies.controls =
            Some(ControlsRun { request: query.request, pair, model: model.info.clone(), controls }.into());
        Ok((1, 1))
    }

    fn pair_readings(
        &mut self,
        request: &MatrixRequest,
        pair: [usize; 2],
        may_ask: bool,
    ) -> Result<[MatrixReading; 2], Missing> {
        let probe = match pair == self.pair {
            true => self.probe_if(may_ask),
            false => self.ask_if(may_ask, request.pairs.probe(pair).ok_or(Missing::Waiting)?),
        }?;
        let curve = request.leak_request(pair, &probe).map(|leak| self.leak_curve(leak, may_ask)).transpose()?;
        Ok(request.read(&probe, curve.as_deref()))
    }

    fn stored_matrix(&self, measure: Measure, with_method: bool) -> Option<Arc<Matrix>> {
        let is_like =
            |matrix: &&Arc<Matrix>| matrix.request.measure == measure && matrix.request.with_method == with_method;
        self.studies.matrices.iter().find(is_like).cloned()
    }

    /// For today's inputs, as far as it has come, with the failure that stopped it.
    fn current_matrix(&mut self, request: MatrixRequest, mut may_ask: bool) -> (Matrix, Option<String>) {
        let stored = self
            .stored_matrix(request.measure, request.with_method)
            .filter(|stored| self.preferences.model.is(&stored.model));
        let stored = stored.map(|stored| (stored.request.essence().pairs, stored));
        let wanted = request.essence().pairs;
        let mut readings = Vec::new();
        let mut failure = None;
        for pair in request.every_pair() {
            let holds = stored
                .as_ref()
                .filter(|(own, _)| own.settings == wanted.settings && own.probe(pair) == wanted.probe(pair));
            let found = holds
                .and_then(|(_, stored)| stored.of_pair(pair))
                .map_or_else(|| self.pair_readings(&request, pair, may_ask), Ok);
            may_ask &= found.is_ok();
            match arrived(found) {
                Ok(found) => readings.extend(found.map(|found| (pair, found))),
                Err(cause) => failure = Some(format!("cannot compute the matrix: {cause}")),
            }
        }
        (Matrix { request, model: self.model_info(), readings }, failure)
    }

    /// The current one, unless it has less to show than the last. With why that is out of date.
    pub fn matrix(
        &mut self,
        measure: Measure,
        with_method: bool,
        may_ask: bool,
    ) -> (Arc<Matrix>, Changes, Option<String>) {
        let request = MatrixRequest { pairs: self.pairs_request(), measure, with_method };
        let (current, failure) = self.current_matrix(request, may_ask);
        let is_whole = current.readings.len() == current.request.every_pair().len();
        let is_fuller = |old: &Arc<Matrix>| !is_whole && old.readings.len() > current.readings.len();
        if let Some(old) = self.stored_matrix(measure, with_method).filter(is_fuller) {
            let changes = Changes::of_model(&old.model, &self.preferences.model);
            let changes = changes.pairs(&old.request.essence().pairs, &current.request.essence().pairs);
            return (old, changes, failure);
        }
        (self.keep_matrix(current), Changes::default(), failure)
    }

    fn keep_matrix(&mut self, matrix: Matrix) -> Arc<Matrix> {
        let matrix = Arc::new(matrix);
        if !matrix.readings.is_empty() {
            let kind = |matrix: &Matrix| (matrix.request.measure, matrix.request.with_method);
            self.studies.matrices.retain(|old| kind(old) != kind(&matrix));
            self.studies.matrices.push(matrix.clone());
        }
        matrix
    }

    fn advance_matrix(&mut self, measure: Measure, with_method: bool) -> Progress {
        let request = MatrixRequest { pairs: self.pairs_request(), measure, with_method };
        let (matrix, failure) = self.current_matrix(request, true);
        let matrix = self.keep_matrix(matrix);
        failure.map_or(Ok((matrix.readings.len(), matrix.request.every_pair().len())), Err)
    }
}
