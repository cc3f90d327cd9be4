//! Traces and L for what is on screen, from the model or from the opened run, and the run that holds them.

use super::state::State;
use crate::analysis::{
    Comparison, LeakCurve, LeakRequest, Leaks, MeasuredPair, Part, Request, Side, Trace, TraceRequest, Watch, Word,
};
use crate::service::{Arrived, Listed, Missing};
use crate::store::Run;
use std::sync::Arc;

impl State {
    pub fn ask_if<Q: Listed>(&mut self, may_ask: bool, query: Q) -> Arrived<Q::Answer> {
        if may_ask { self.service.need(query) } else { self.service.peek(query) }
    }

    /// The opened run's traces of the reply of `like`, if it had the question and the model of `comparison`.
    fn stored_traces(&self, comparison: &Comparison, like: &TraceRequest) -> Vec<Arc<Trace>> {
        let Some((run, _)) = self.opened.as_ref().filter(|(run, _)| run.comparison.model == comparison.model) else {
            return Vec::new();
        };
        let is_same_question = TraceRequest::new(&run.comparison.request, &like.reply, like.part.clone()) == *like;
        run.traces.iter().filter(|trace| is_same_question && trace.reply == like.reply).cloned().collect()
    }

    /// A trace of one answer that has `part`. It is asked for once both answers are whole.
    pub fn trace(&mut self, comparison: &Comparison, side: Side, part: Part) -> Arrived<Trace> {
        let query = comparison.trace_request(side, part);
        if let Some(stored) = self.stored_traces(comparison, &query).into_iter().find(|trace| trace.has(&query.part)) {
            return Ok(stored);
        }
        if !self.preferences.model.is(&comparison.model) {
            return Err(Missing::Waiting);
        }
        self.ask_if(comparison.finished && self.is_current(), query)
    }

    /// Every part that is there, for both answers.
    fn traces_so_far(&self, comparison: &Comparison) -> Vec<Arc<Trace>> {
        let mut traces = Vec::new();
        for side in Side::BOTH {
            let like = comparison.trace_request(side, Part::Sources);
            traces.extend(self.stored_traces(comparison, &like));
            if self.preferences.model.is(&comparison.model) {
                traces.extend(self.service.answers.traces(&like));
            }
        }
        traces
    }

    /// The word that the user chose, or else the most telling one of the baseline, unless only the method leaked.
    pub fn traced_word(&mut self, comparison: &Comparison) -> Option<(Side, Word)> {
        let words = Side::BOTH
            .map(|side| (side, self.trace(comparison, side, Part::Sources).map_or(Vec::new(), |trace| trace.words())));
        Word::to_trace(&words, self.selected.traced, &self.asked_images(&comparison.request))
    }

    /// To the word that is `steps` further on in the same answer.
    pub fn move_traced_word(&mut self, comparison: &Comparison, steps: isize) {
        let Some((side, word)) = self.traced_word(comparison) else { return };
        let words = self.trace(comparison, side, Part::Sources).map_or(Vec::new(), |trace| trace.words());
        let place = words.iter().position(|other| *other == word).and_then(|place| place.checked_add_signed(steps));
        if let Some(next) = place.and_then(|place| words.get(place)) {
            self.selected.traced = Some((side, next.key_token));
        }
    }

    /// Whether the user's choice of asked images is about `request`.
    pub fn has_question_of(&self, request: &Request) -> bool {
        self.inputs.pictures == request.pictures
            && [&self.inputs.prompt, &self.request().prompt].contains(&&request.prompt)
    }

    /// The user's choice, or else the images that the prompt names.
    pub fn asked_images(&self, request: &Request) -> Vec<usize> {
        let chosen = self.inputs.asked.clone().filter(|_| self.has_question_of(request));
        chosen.unwrap_or_else(|| request.asked_images())
    }

    /// From the model or from the opened run.
    pub fn leak_curve(&mut self, request: LeakRequest, may_ask: bool) -> Arrived<LeakCurve> {
        let alpha = self.settings().alpha;
        let stored = self
            .opened
            .as_ref()
            .and_then(|(run, _)| run.measured_pair())
            .filter(|own| self.preferences.model.is(&own.model));
        let stored = stored.and_then(|own| {
            let for_method = own.probe.leak_request(&own.pictures, alpha);
            let of_baseline = own.leaks.baseline.filter(|_| for_method.clone().for_baseline() == request);
            of_baseline.or(own
                .leaks
                .method
                .filter(|curve| curve.near(alpha).is_some() && for_method.along_slider() == request))
        });
        match self.ask_if(may_ask, request) {
            Err(Missing::Waiting) => stored.ok_or(Missing::Waiting),
            arrived => arrived,
        }
    }

    /// Brings `measured` up to date as far as it can, and says why the probe or its L is missing.
    pub fn measure_pair(&mut self, may_ask: bool) -> Option<Missing> {
        let pictures = self.probe_request(self.pair)?.pictures;
        let probe = match self.probe_if(may_ask) {
            Ok(probe) => probe,
            Err(why) => return Some(why),
        };
        let alpha = self.settings().alpha;
        let request = probe.leak_request(&pictures, alpha);
        let curves =
            [request.clone().for_baseline(), request.along_slider()].map(|request| self.leak_curve(request, may_ask));
        let why = curves.iter().filter_map(|curve| curve.clone().err()).max_by_key(|why| *why != Missing::Waiting);
        let [baseline, method] = curves.map(Result::ok);
        let leaks = Leaks { baseline, method };
        self.measured = Some(MeasuredPair { pair: self.pair, pictures, model: self.model_info(), probe, leaks, alpha });
        why
    }

    /// What Save writes.
    pub fn current_run(&mut self) -> Option<Run> {
        let mut run = Run::new(self.selection()?.0.comparison.clone());
        let Comparison { request, model, .. } = &run.comparison;
        let belongs = |own: &MeasuredPair| {
            own.pair.iter().zip(&own.pictures).all(|(&image, picture)| request.pictures.get(image) == Some(picture))
                && own.model.is_same_model(model)
                && own.probe.system == request.system
                && own.probe.settings.for_scoring() == request.settings.for_scoring()
        };
        self.measure_pair(false);
        let earlier = self.opened.as_ref().and_then(|(opened, _)| opened.measured_pair());
        if let Some(own) = self.measured.clone().into_iter().chain(earlier).find(belongs) {
            run.leaks = own.leaks;
            run.probe = Some((own.pair, own.probe));
        }
        run.selection = self.selected;
        run.pins.clone_from(&self.pins);
        run.captions = self.inputs.captions_of(&run.comparison.request.pictures);
        run.studies = self.studies.among(&run.comparison.request.pictures);
        run.traces = self.traces_so_far(&run.comparison);
        run.others = self.other_answers(&run.comparison, false);
        run.others.iter_mut().for_each(|other| other.leak = other.leak.filter(|_| run.probe.is_some()));
        run.asked = self.inputs.asked.clone().filter(|_| self.has_question_of(&run.comparison.request));
        run.chain =
            self.chain().filter(|(_, pictures)| *pictures == run.comparison.request.pictures).map(|(chain, _)| chain);
        for text in self.inputs.watched.clone() {
            run.watched.push(Watch { tokens: self.word_tokens(&text).unwrap_or_default(), text });
        }
        Some(run)
    }
}
