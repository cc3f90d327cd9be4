//! The traces of the answers on screen, the other methods' answers, and the run that holds them all.

use super::reading::Results;
use crate::analysis::{Comparison, MethodAnswer, Settings, Side, Trace, TracePart, Watch, Word};
use crate::service::{Arrived, Demand, Missing, TracedAnswer};
use crate::store::{OtherAnswer, Run};

impl Results<'_> {
    /// A trace of one answer that has `part`.
    pub fn trace(&self, comparison: &Comparison, side: Side, part: TracePart) -> Arrived<Trace> {
        let query = comparison.trace_request(side, part);
        let traces = self.runner.service.traces(&comparison.model, &query);
        if let Some(trace) = traces.into_iter().find(|trace| trace.has(&query.part)) {
            return Ok(trace);
        }
        let part = query.part.clone();
        let trace = self.runner.service.ask_of(&comparison.model, query, self.demand_after(comparison))?;
        // A recorded trace holds only what had been traced when it was saved.
        if trace.has(&part) { Ok(trace) } else { Err(Missing::Waiting) }
    }

    fn words(&self, comparison: &Comparison, side: Side) -> Vec<Word> {
        self.trace(comparison, side, TracePart::Sources).map_or(Vec::new(), |trace| trace.words())
    }

    /// The word that the user chose, or else the most telling one of the baseline, unless only the method leaked.
    pub fn traced_word(&self, comparison: &Comparison) -> Option<(Side, Word)> {
        let words = Side::BOTH.map(|side| (side, self.words(comparison, side)));
        Word::to_trace(&words, self.screen.selection.traced, &self.editor.judged(&comparison.request).asked_images())
    }

    /// The key token of the word that is `offset` further on in the same answer.
    pub fn word_beside_traced(&self, comparison: &Comparison, offset: isize) -> Option<(Side, usize)> {
        let (side, word) = self.traced_word(comparison)?;
        let words = self.words(comparison, side);
        let place = words.iter().position(|other| *other == word)?.checked_add_signed(offset)?;
        Some((side, words.get(place)?.key_token))
    }

    pub fn other_answer(&self, comparison: &Comparison, settings: &Settings) -> Arrived<MethodAnswer> {
        let query = TracedAnswer(self.editor.judged(&comparison.request).with(settings.clone()).for_answering());
        self.runner.service.ask_of(&comparison.model, query, self.demand_after(comparison))
    }

    /// The other methods' answers and L, as far as they have been computed.
    pub fn other_answers(&self, comparison: &Comparison, for_leaks: Demand) -> Vec<OtherAnswer> {
        let other = |settings: Settings| OtherAnswer {
            answer: self.other_answer(comparison, &settings).ok(),
            leak: self.leak_of(comparison, &settings, for_leaks).ok(),
            settings,
        };
        self.editor.other_methods(comparison).into_iter().map(other).collect()
    }

    /// What Save writes.
    pub fn current_run(&self) -> Option<Run> {
        let Self { editor, screen, .. } = self;
        let comparison = &screen.shown_step()?.0.comparison;
        let Comparison { request, model, .. } = comparison;
        let mut run = Run::new(comparison.clone());
        // Where the passes depend on the asked images, the run must keep those that it was computed for.
        if !request.settings.spec.reads_asked_images() {
            run.comparison.request = editor.judged(request);
        }
        if let Some(measured) = screen.measured.clone().filter(|measured| measured.belongs_to(comparison)) {
            run.leaks = measured.leaks;
            run.probe = Some((measured.pair, measured.probe));
        }
        for side in Side::BOTH {
            run.traces.extend(self.runner.service.traces(model, &comparison.trace_request(side, TracePart::Sources)));
        }
        for other in self.other_answers(comparison, Demand::Peek) {
            run.others.push(OtherAnswer { leak: other.leak.filter(|_| run.probe.is_some()), ..other });
        }
        for text in editor.inputs.watched.clone() {
            run.watched.push(Watch { tokens: self.word_tokens(&text).unwrap_or_default(), text });
        }
        run.selection = screen.selection;
        run.pins.clone_from(&screen.pins);
        run.captions = editor.inputs.captions_of(&request.pictures);
        run.studies = screen.studies.among(&request.pictures);
        run.chain = screen.chain.clone().filter(|(_, pictures)| *pictures == request.pictures).map(|(chain, _)| chain);
        Some(run)
    }
}
