//! The traces and verdicts of the answers on screen, the other methods' answers, and the run that holds them all.

use super::reading::Results;
use crate::analysis::{
    Comparison, Judgement, MethodAnswer, ModelAnswer, PlottedStep, Request, Rule, Settings, Side, Spot, StepRequest,
    Trace, TracePart, TraceRequest, Watch, Word,
};
use crate::service::{Arrived, AskOtherModel, Demand, Missing, TracedAnswer};
use crate::store::{OtherAnswer, Run};
use std::sync::Arc;

impl Results<'_> {
    /// A trace of one answer that has `part`.
    pub fn trace(&self, comparison: &Comparison, side: Side, part: TracePart) -> Arrived<Trace> {
        self.traced(comparison, comparison.trace_request(side, part))
    }

    fn traced(&self, comparison: &Comparison, query: TraceRequest) -> Arrived<Trace> {
        let traces = self.runner.service.traces(&comparison.model, &query);
        if let Some(trace) = traces.into_iter().find(|trace| trace.has(&query.part)) {
            return Ok(trace);
        }
        let part = query.part.clone();
        let trace = self.runner.service.ask_of(&comparison.model, query, self.demand_after(comparison))?;
        // A recorded trace holds only what had been traced when it was saved.
        if trace.has(&part) { Ok(trace) } else { Err(Missing::Waiting) }
    }

    /// The question of `comparison` with the user's choices of images, as `settings` would answer it.
    pub fn request_under(&self, comparison: &Comparison, settings: Settings) -> Request {
        self.editor.judged(&comparison.request).with(settings)
    }

    /// `trace` with the copy passes that the verdict on its reply needs. An earlier release's stands until those arrive.
    fn with_copies(&self, comparison: &Comparison, request: &Request, trace: Arc<Trace>) -> Arrived<Trace> {
        let copies = request.outline_of_answer(&trace.vocabulary, &trace.reply).copies();
        if trace.has(&copies) {
            return Ok(trace);
        }
        match self.traced(comparison, TraceRequest::new(request, &trace.reply, copies)) {
            Ok(copies) => {
                let mut merged = Arc::unwrap_or_clone(trace);
                merged.merge(&copies);
                Ok(merged.into())
            }
            Err(Missing::Waiting) if trace.rule == Rule::Knockouts => Ok(trace),
            Err(why) => Err(why),
        }
    }

    /// `trace` is of the answer to `request`, and has its words' sources.
    pub fn judgement_of(
        &self,
        comparison: &Comparison,
        request: &Request,
        trace: Arc<Trace>,
    ) -> Result<Judgement, Missing> {
        request.judge(&*self.with_copies(comparison, request, trace)?).ok_or(Missing::Waiting)
    }

    pub fn judgement(&self, comparison: &Comparison, side: Side) -> Result<Judgement, Missing> {
        let request = self.request_under(comparison, comparison.settings_of(side));
        self.judgement_of(comparison, &request, self.trace(comparison, side, TracePart::Sources)?)
    }

    /// Where there is no verdict, the words still have their sources.
    fn words(&self, comparison: &Comparison, side: Side) -> Vec<Word> {
        let unjudged = |_| self.trace(comparison, side, TracePart::Sources).map(|trace| trace.words());
        self.judgement(comparison, side).map(|own| own.words).or_else(unjudged).unwrap_or_default()
    }

    /// The word that the user chose, or else the most telling one of the baseline, unless only the method leaked.
    pub fn traced_word(&self, comparison: &Comparison) -> Option<(Side, Word)> {
        Word::to_trace(&Side::BOTH.map(|side| (side, self.words(comparison, side))), self.screen.selection.traced)
    }

    pub fn plotted_step(&self, comparison: &Comparison, request: StepRequest) -> Arrived<PlottedStep> {
        self.runner.service.ask_of(&comparison.model, request, self.demand_after(comparison))
    }

    /// `spot` with the copy passes that judge its token. Their columns are blank while the model works on them.
    pub fn with_copy_passes(&self, comparison: &Comparison, spot: Spot) -> Spot {
        let (outline, words) = match self.judgement(comparison, spot.side) {
            Ok(Judgement { outline, words, .. }) => (outline, words),
            Err(_) => (self.editor.judged(&comparison.request).outline_of_side(comparison, spot.side), Vec::new()),
        };
        let Some(mut request) = comparison.copies_request(spot.side, spot.index, &outline, &words) else { return spot };
        if let Some(alpha) = comparison.steps[0].logits.exact_alpha() {
            request.wanted = spot.step.logits.tokens_to_keep(alpha, &[]);
        }
        match self.plotted_step(comparison, request.clone()) {
            Ok(copies) => spot.with_copies(&request, Some(copies)),
            Err(Missing::Waiting) if self.runner.is_live => spot.with_copies(&request, None),
            Err(_) => spot,
        }
    }

    /// The key token of the word that is `offset` further on in the same answer.
    pub fn word_beside_traced(&self, comparison: &Comparison, offset: isize) -> Option<(Side, usize)> {
        let (side, word) = self.traced_word(comparison)?;
        let words = self.words(comparison, side);
        let place = words.iter().position(|other| *other == word)?.checked_add_signed(offset)?;
        Some((side, words.get(place)?.key_token))
    }

    pub fn other_answer(&self, comparison: &Comparison, settings: &Settings) -> Arrived<MethodAnswer> {
        let query = TracedAnswer(self.request_under(comparison, settings.clone()).for_answering());
        self.runner.service.ask_of(&comparison.model, query, self.demand_after(comparison))
    }

    /// The question of `comparison` as a second model gets it, with the user's choices of images.
    pub fn request_for_other_model(&self, comparison: &Comparison) -> Request {
        Request {
            start: comparison.for_other_model().start,
            ..self.request_under(comparison, comparison.settings().plain())
        }
    }

    /// `None` if no second model is chosen.
    pub fn other_models_answer(&self, comparison: &Comparison) -> Option<Arrived<ModelAnswer>> {
        let query = AskOtherModel {
            model: self.editor.inputs.other_model.clone()?,
            request: self.request_for_other_model(comparison),
        };
        Some(self.runner.service.ask_of(&comparison.model, query, self.demand_after(comparison)))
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
        let judged = editor.judged(request);
        run.comparison.request = match request.settings.spec.reads_asked_images() {
            true => Request { asked: request.asked.clone(), ..judged },
            false => judged,
        };
        run.plotted = self.runner.service.plotted_steps(comparison);
        if let Some(measured) = screen.measured.clone().filter(|measured| measured.belongs_to(comparison)) {
            run.leaks = measured.leaks;
            run.probe = Some((measured.pair, measured.probe));
        }
        for side in Side::BOTH {
            run.traces.extend(self.runner.service.traces(model, &comparison.trace_request(side, TracePart::Sources)));
        }
        for mut other in self.other_answers(comparison, Demand::Peek) {
            if let Some(answer) = other.answer.as_mut().map(Arc::make_mut) {
                let like =
                    TraceRequest::new(&request.with(other.settings.clone()), &answer.trace.reply, TracePart::Sources);
                let traces = self.runner.service.traces(model, &like);
                traces
                    .iter()
                    .filter(|own| !own.copies.is_empty())
                    .for_each(|own| Arc::make_mut(&mut answer.trace).merge(own));
            }
            run.others.push(OtherAnswer { leak: other.leak.filter(|_| run.probe.is_some()), ..other });
        }
        for text in editor.inputs.watched.clone() {
            run.watched.push(Watch { tokens: self.word_tokens(&text).unwrap_or_default(), text });
        }
        run.other_model = self.other_models_answer(comparison).and_then(Result::ok);
        run.selection = screen.selection;
        run.pins.clone_from(&screen.pins);
        run.captions = editor.inputs.captions_of(&request.pictures);
        run.studies = screen.studies.among(&request.pictures);
        run.chain = screen.chain.clone().filter(|(_, pictures)| *pictures == request.pictures).map(|(chain, _)| chain);
        Some(run)
    }
}
