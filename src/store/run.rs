//! What a user keeps.

use super::studies::Studies;
use super::view::{Pin, PinnedVerdict, PinnedWord, Selection};
use crate::analysis::{
    Captions, Chain, Comparison, Finding, Judgement, Leaks, MeasuredPair, MethodAnswer, ModelAnswer, PlottedStep,
    Probe, Request, Settings, Side, Spot, StepRequest, Trace, TracePart, Watch, Word,
};
use crate::method::Leak;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Another method on the same question. Its passes are not kept.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OtherAnswer {
    pub settings: Settings,
    /// `None` until it has been computed.
    pub answer: Option<Arc<MethodAnswer>>,
    /// L, with the probe's pair and captions.
    pub leak: Option<Leak>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Run {
    pub comparison: Comparison,
    /// The probe, and which two of the images it is about (from 0).
    pub probe: Option<([usize; 2], Arc<Probe>)>,
    /// L, with the probe's pair and captions.
    pub leaks: Leaks,
    /// The traces of the two answers, whole or in parts.
    pub traces: Vec<Arc<Trace>>,
    /// The copy passes and the baseline's own words, at the steps that were looked at.
    pub plotted: Vec<Arc<PlottedStep>>,
    pub others: Vec<OtherAnswer>,
    pub other_model: Option<Arc<ModelAnswer>>,
    pub watched: Vec<Watch>,
    /// A chain on the same images.
    pub chain: Option<Arc<Chain>>,
    pub selection: Selection,
    pub pins: Vec<Pin>,
    /// The user's own captions. Those of the probe's pair are in the probe too.
    pub captions: Captions,
    pub studies: Studies,
}

impl Run {
    pub fn new(comparison: Comparison) -> Self {
        Self {
            comparison,
            probe: None,
            leaks: Leaks::default(),
            traces: Vec::new(),
            plotted: Vec::new(),
            others: Vec::new(),
            other_model: None,
            watched: Vec::new(),
            chain: None,
            selection: Selection::default(),
            pins: Vec::new(),
            captions: Captions::default(),
            studies: Studies::default(),
        }
    }

    pub fn measured_pair(&self) -> Option<MeasuredPair> {
        let (pair, probe) = self.probe.clone()?;
        Some(MeasuredPair {
            pair,
            pictures: pair.map(|image| self.comparison.request.pictures[image].clone()),
            model: self.comparison.model.clone(),
            probe,
            leaks: self.leaks.clone(),
            alpha: self.comparison.settings().alpha(),
        })
    }

    fn pinned_verdict(&self, side: Side) -> Option<PinnedVerdict> {
        let judgement = self.judgement(side)?;
        let spelled = self.comparison.vocabulary.spell(&self.comparison.reply(side));
        let word = |word: &Word| PinnedWord {
            text: spelled[word.tokens.clone()].concat(),
            source: word.source().and_then(|image| image.try_into().ok()),
            is_leaked: word.is_leaked(),
        };
        Some(PinnedVerdict { verdict: judgement.verdict(), words: judgement.words.iter().map(word).collect() })
    }

    pub fn pin(&self) -> Pin {
        let comparison = &self.comparison;
        let settings = comparison.settings();
        let scores = self.probe.as_ref().map(|(_, probe)| {
            let doubt = probe.doubt().map_or(String::new(), |doubt| format!("; C is {doubt}"));
            probe.summary(settings.alpha()) + &doubt
        });
        let notes = [self.leaks.summary(settings, settings.alpha()), scores];
        let images: Vec<&str> = comparison.request.pictures.iter().map(|picture| picture.name.as_str()).collect();
        Pin {
            description: format!("{}; {}; {}", comparison.model.label(), settings.summary(), images.join(", ")),
            prompt: comparison.request.whole_prompt(),
            answers: Side::BOTH
                .map(|side| (comparison.label(side), comparison.vocabulary.decode(&comparison.answer(side)))),
            verdicts: Side::BOTH.map(|side| self.pinned_verdict(side)),
            finding: self.finding().map(|finding| finding.text()),
            notes: notes.into_iter().flatten().collect(),
        }
    }

    pub fn asked_images(&self) -> Vec<usize> {
        self.comparison.request.asked_images()
    }

    /// All that has been traced of one answer.
    pub fn trace(&self, side: Side) -> Option<Trace> {
        let reply = self.comparison.reply(side);
        let mut parts = self.traces.iter().filter(|trace| trace.reply == reply);
        let mut whole = Trace::clone(parts.next()?);
        parts.for_each(|part| whole.merge(part));
        Some(whole)
    }

    /// The question as the method of one answer was asked it.
    pub fn request_of(&self, side: Side) -> Request {
        self.comparison.request.with(self.comparison.settings_of(side))
    }

    /// The verdict on one answer, if it has been traced that far.
    pub fn judgement(&self, side: Side) -> Option<Judgement> {
        self.request_of(side).judge(&self.trace(side).filter(|trace| trace.has(&TracePart::Sources))?)
    }

    pub fn judgement_of(&self, other: &OtherAnswer) -> Option<Judgement> {
        self.comparison.request.with(other.settings.clone()).judge(&other.answer.as_ref()?.trace)
    }

    /// The words of one answer, as far as they have been traced.
    pub fn words(&self, side: Side) -> Vec<Word> {
        self.judgement(side).map(|own| own.words).or_else(|| Some(self.trace(side)?.words())).unwrap_or_default()
    }

    /// What the plots at a token of an answer need, beyond the comparison.
    pub fn step_requests(&self, side: Side, index: usize) -> [Option<StepRequest>; 2] {
        let comparison = &self.comparison;
        let copies =
            self.judgement(side).and_then(|own| comparison.copies_request(side, index, &own.outline, &own.words));
        [comparison.spot(side, index).err().map(|request| *request), copies]
    }

    pub fn plotted_step(&self, request: &StepRequest) -> Option<Arc<PlottedStep>> {
        self.plotted.iter().find(|plotted| request.is_answered_by(plotted)).cloned()
    }

    /// `None` if the run lacks the passes at this token.
    pub fn spot(&self, side: Side, index: usize) -> Option<Spot> {
        let spot = match self.comparison.spot(side, index) {
            Ok(spot) => spot,
            Err(request) => self.comparison.spot_of(&*self.plotted_step(&request)?),
        };
        let [_, copies] = self.step_requests(side, index);
        Some(match copies.and_then(|request| Some((self.plotted_step(&request)?, request))) {
            Some((copies, request)) => spot.with_copies(&request, Some(copies)),
            None => spot,
        })
    }

    /// The other methods' answers that have been computed.
    pub fn other_answers(&self) -> impl Iterator<Item = (&OtherAnswer, &MethodAnswer)> {
        self.others.iter().filter_map(|other| Some((other, other.answer.as_deref()?)))
    }

    /// Each answer's text, after its method's name.
    pub fn answers(&self) -> Vec<(String, String)> {
        let comparison = &self.comparison;
        let own = |&side: &Side| (comparison.label(side), comparison.vocabulary.decode(&comparison.answer(side)));
        comparison
            .sides()
            .iter()
            .map(own)
            .chain(
                self.other_answers().map(|(other, answer)| {
                    (comparison.request.with(other.settings.clone()).answer_label(), answer.text())
                }),
            )
            .chain(
                self.other_model.iter().map(|other| (other.model.title_beside(&comparison.model), other.answer.text())),
            )
            .collect()
    }

    pub fn finding(&self) -> Option<Finding> {
        let own = |&side: &Side| Some((self.comparison.settings_of(side).spec.phrase(), self.judgement(side)?));
        let mut answers: Vec<_> = self.comparison.sides().iter().map(own).collect::<Option<_>>()?;
        answers.extend(
            self.others.iter().filter_map(|other| Some((other.settings.spec.phrase(), self.judgement_of(other)?))),
        );
        if let Some(other) = &self.other_model {
            let judgement = other.judgement(&self.comparison.for_other_model());
            answers.extend(judgement.map(|own| (other.model.phrase_beside(&self.comparison.model), own)));
        }
        Some(Finding::of(answers))
    }
}
