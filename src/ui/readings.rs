//! Traces and L for what is on screen, from the model or from the opened run, and the run that holds them.

use super::state::State;
use crate::analysis::{Comparison, LeakCurve, LeakRequest, Leaks, Part, Probe, Side, Trace, TraceRequest, Watch, Word};
use crate::picture::Picture;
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
        let asked = self.asked_images(comparison);
        let chosen = self.traced;
        let mut words = |side| self.trace(comparison, side, Part::Sources).map_or(Vec::new(), |trace| trace.words());
        if let Some((side, token)) = chosen
            && let Some(word) = words(side).into_iter().find(|word| word.tokens.contains(&token))
        {
            return Some((side, word));
        }
        let candidates =
            Side::BOTH.map(|side| Word::most_telling(&words(side), &asked).map(|word| (side, word.clone())));
        candidates.into_iter().flatten().min_by_key(|(_, word)| !word.is_leaked(&asked))
    }

    /// To the word that is `steps` further on in the same answer.
    pub fn move_traced_word(&mut self, comparison: &Comparison, steps: isize) {
        let Some((side, word)) = self.traced_word(comparison) else { return };
        let words = self.trace(comparison, side, Part::Sources).map_or(Vec::new(), |trace| trace.words());
        let place = words.iter().position(|other| *other == word).and_then(|place| place.checked_add_signed(steps));
        if let Some(next) = place.and_then(|place| words.get(place)) {
            self.traced = Some((side, next.key_token));
        }
    }

    /// Whether the user's choice of asked images is about `comparison`.
    pub fn has_question_of(&self, comparison: &Comparison) -> bool {
        self.inputs.prompt == comparison.request.prompt && self.inputs.pictures == comparison.request.pictures
    }

    /// The user's choice, or else the images that the prompt names.
    pub fn asked_images(&self, comparison: &Comparison) -> Vec<usize> {
        let chosen = self.inputs.asked.clone().filter(|_| self.has_question_of(comparison));
        chosen.unwrap_or_else(|| comparison.request.asked_images())
    }

    /// L for the pair and the captions of `probe`. The method's is at the slider's α.
    pub fn leak(&mut self, probe: &Probe, pictures: &[Picture; 2], side: Side, may_ask: bool) -> Arrived<LeakCurve> {
        let alpha = self.settings().alpha;
        let request_of = |probe: &Probe, pictures: &[Picture; 2]| -> LeakRequest {
            let request = probe.leak_request(pictures, alpha);
            if side == Side::Baseline { request.for_baseline() } else { request.along_slider() }
        };
        let request = request_of(probe, pictures);
        let stored = self.opened.as_ref().and_then(|(run, _)| {
            let (pair, own_probe) = run.probe.as_ref().filter(|_| self.preferences.model.is(&run.comparison.model))?;
            let own_pictures = pair.map(|image| run.comparison.request.pictures[image].clone());
            let curve = if side == Side::Baseline { run.leaks.baseline.clone() } else { run.leaks.method.clone() }?;
            let has_alpha = side == Side::Baseline || curve.near(alpha).is_some();
            (has_alpha && request_of(own_probe, &own_pictures) == request).then_some(curve)
        });
        match self.ask_if(may_ask, request) {
            Err(Missing::Waiting) => stored.ok_or(Missing::Waiting),
            arrived => arrived,
        }
    }

    /// Those that are there for the current pair, whose probe this is.
    fn leaks_so_far(&mut self, probe: &Probe) -> Leaks {
        let pictures = self.pair.map(|image| self.inputs.pictures[image].clone());
        let [baseline, method] = Side::BOTH.map(|side| self.leak(probe, &pictures, side, false).ok());
        Leaks { baseline, method }
    }

    /// What Save and Export write.
    pub fn current_run(&mut self) -> Option<Run> {
        let mut run = Run::new(self.selection()?.0.comparison.clone());
        if let Some(probe) = self.is_current().then(|| self.probe().ok()).flatten() {
            run.leaks = self.leaks_so_far(&probe);
            run.probe = Some((self.pair, probe));
        }
        run.traces = self.traces_so_far(&run.comparison);
        run.others = self.other_answers(&run.comparison, false);
        run.others.iter_mut().for_each(|other| other.leak = other.leak.filter(|_| run.probe.is_some()));
        run.asked = self.inputs.asked.clone().filter(|_| self.has_question_of(&run.comparison));
        run.chain =
            self.chain().filter(|(_, pictures)| *pictures == run.comparison.request.pictures).map(|(chain, _)| chain);
        for text in self.inputs.watched.clone() {
            run.watched.push(Watch { tokens: self.word_tokens(&text).unwrap_or_default(), text });
        }
        Some(run)
    }
}
