//! L and C of the chosen pair, and the matrix of every pair.

use super::reading::Results;
use crate::analysis::{
    Changes, Comparison, LeakRequest, Leaks, Matrix, MatrixReading, MatrixRequest, Measure, MeasuredPair, ProbeRequest,
    Settings,
};
use crate::method::Leak;
use crate::service::{Demand, Missing};
use std::sync::Arc;

impl<'a> Results<'a> {
    /// The figures that were last on screen, if they are of the pictures of `request`. Others would mislead even if dimmed.
    pub fn last_measured(&self, request: &ProbeRequest) -> Option<&'a MeasuredPair> {
        self.screen.measured.as_ref().filter(|last| last.pictures.iter().all(|own| request.pictures.contains(own)))
    }

    /// The pair's figures for today's inputs, once there is a probe, and why that or its L is missing.
    pub fn measure_pair(&self, for_c: Demand, for_l: Demand) -> (Option<MeasuredPair>, Option<Missing>) {
        let Some(request) = self.editor.probe_request() else { return (None, None) };
        let pictures = request.pictures.clone();
        let probe = match self.ask(request, for_c) {
            Ok(probe) => probe,
            Err(why) => return (None, Some(why)),
        };
        let alpha = self.editor.settings().alpha();
        let leak = probe.leak_request(&pictures, alpha);
        let curves = [leak.clone().for_baseline(), leak.along_slider()].map(|request| self.ask(request, for_l));
        let why = curves.iter().filter_map(|curve| curve.clone().err()).max();
        let [baseline, method] = curves.map(Result::ok);
        let (pair, leaks) = (self.editor.inputs.pair(), Leaks { baseline, method });
        (Some(MeasuredPair { pair, pictures, model: self.model_info(), probe, leaks, alpha }), why)
    }

    /// L of the chosen pair under `settings`, which may be any row's.
    pub fn leak_of(&self, comparison: &Comparison, settings: &Settings, demand: Demand) -> Result<Leak, Missing> {
        let model = &self.editor.preferences.model;
        let is_of_these = self.editor.inputs.pictures == comparison.request.pictures && model.is(&comparison.model);
        let pair = self.editor.probe_request().filter(|_| is_of_these).ok_or(Missing::Waiting)?;
        // The last probe's captions serve while the probe of a newly selected method is computed.
        let last = self.screen.measured.as_ref().filter(|last| model.is(&last.model) && last.has_captions_for(&pair));
        let request = last.ok_or(Missing::Waiting)?.probe.leak_request(&pair.pictures, 0.0);
        let request = LeakRequest { system: pair.system, ..request }.under(settings);
        // A method that was selected before has L at every stop of its slider.
        let curve = self.ask(request.clone().along_slider(), Demand::Peek);
        match curve.ok().and_then(|curve| curve.near(settings.alpha())) {
            Some((_, leak)) => Ok(leak),
            None => self.ask(request, demand)?.first().ok_or(Missing::Waiting),
        }
    }

    fn pair_readings(
        &self,
        request: &MatrixRequest,
        pair: [usize; 2],
        demand: Demand,
    ) -> Result<[MatrixReading; 2], Missing> {
        let probe = self.ask(request.pairs.probe(pair).ok_or(Missing::Waiting)?, demand)?;
        let curve = request.leak_request(pair, &probe).map(|leak| self.ask(leak, demand)).transpose()?;
        Ok(request.read(&probe, curve.as_deref()))
    }

    /// The matrix for today's inputs, as far as it has come, with the failure that stopped it.
    pub fn current_matrix(&self, measure: Measure, with_method: bool, mut demand: Demand) -> (Matrix, Option<String>) {
        let request = MatrixRequest { pairs: self.editor.pairs_request(), measure, with_method };
        let last =
            self.screen.studies.matrix_like(&request).filter(|last| self.editor.preferences.model.is(&last.model));
        let last = last.map(|last| (last.request.essence().pairs, last));
        let wanted = request.essence().pairs;
        let mut readings = Vec::new();
        let mut failure = None;
        for pair in request.every_pair() {
            let holds = last
                .as_ref()
                .filter(|(own, _)| own.settings == wanted.settings && own.probe(pair) == wanted.probe(pair));
            match holds
                .and_then(|(_, last)| last.of_pair(pair))
                .map_or_else(|| self.pair_readings(&request, pair, demand), Ok)
            {
                Ok(found) => readings.push((pair, found)),
                Err(why) => {
                    demand = Demand::Peek;
                    failure = why.cause().map(|cause| format!("cannot compute the matrix: {cause}")).or(failure);
                }
            }
        }
        (Matrix { request, model: self.model_info(), readings }, failure)
    }

    /// The last matrix if it has more to show than `current`, with why it is out of date.
    pub fn fuller_matrix(&self, current: &Matrix) -> Option<(Arc<Matrix>, Changes)> {
        let is_whole = current.readings.len() == current.request.every_pair().len();
        let last = self.screen.studies.matrix_like(&current.request);
        let last = last.filter(|last| !is_whole && last.readings.len() > current.readings.len())?;
        let changes =
            self.changes_since(&last.model).pairs(&last.request.essence().pairs, &current.request.essence().pairs);
        Some((last.clone(), changes))
    }
}
