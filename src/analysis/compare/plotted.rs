//! The distributions at a word that a comparison lacks: every pass on the baseline's own words, and the copy passes.

use super::comparison::{Comparison, Side, Step};
use crate::analysis::{Outline, ReplyStart, Request, Session, TracePart, TraceRequest, Word};
use crate::control::Control;
use crate::error::Result;
use crate::method::{Parameter, Pass, Recipe, StepLogits, Weight};
use crate::model::Vocabulary;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Asks for the logits of `recipe`'s passes after the reply `prefix`, which `token` followed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StepRequest {
    pub request: Request,
    pub recipe: Arc<Recipe>,
    pub prefix: Vec<u32>,
    pub token: u32,
    /// Tokens whose logits a remote model sends beside the likely ones.
    pub wanted: Vec<u32>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct PlottedStep {
    pub prefix: Vec<u32>,
    pub step: Step,
    /// The α at which `f_final` stays exact if only the likely tokens are kept.
    pub alpha: f64,
    pub wanted: Vec<u32>,
    pub vocabulary: Arc<Vocabulary>,
}

/// One token of an answer, with all that is plotted there.
#[derive(Clone)]
pub struct Spot {
    pub side: Side,
    pub index: usize,
    /// The method's passes, and the token that this answer has there.
    pub step: Step,
    /// The copy passes that have a column, whether or not they have been computed.
    pub copy_passes: Vec<Pass>,
    pub copies: Option<Arc<PlottedStep>>,
    /// Where the texts of its tokens are. A stored or remote one has only those that it needs.
    vocabularies: Vec<Arc<Vocabulary>>,
}

impl StepRequest {
    pub fn is_answered_by(&self, plotted: &PlottedStep) -> bool {
        plotted.prefix == self.prefix
            && plotted.step.token == self.token
            && *plotted.step.logits.recipe() == *self.recipe
    }
}

impl Spot {
    /// Adds the copy passes of `request`.
    pub fn with_copies(mut self, request: &StepRequest, copies: Option<Arc<PlottedStep>>) -> Self {
        self.copy_passes = request.recipe.passes().split_off(Recipe::BASELINE_ROW + 1);
        self.vocabularies.extend(copies.iter().map(|copies| copies.vocabulary.clone()));
        Self { copies, ..self }
    }

    pub fn vocabulary_of(&self, token: u32) -> &Vocabulary {
        self.vocabularies.iter().find(|own| own.pieces.contains_key(&token)).unwrap_or(&self.vocabularies[0])
    }
}

impl Comparison {
    /// `recipe` is the comparison's own, or one of copy passes, which no slider changes.
    pub fn step_request(&self, recipe: Arc<Recipe>, prefix: Vec<u32>, token: u32) -> StepRequest {
        let request = match recipe == self.recipe {
            true => {
                // α plays no part, but for a remote model it is the one at which `f_final` is exact.
                let alpha = self.steps.first().and_then(|step| step.logits.exact_alpha()).unwrap_or(0.0);
                self.request.with(self.settings().with(Parameter::Alpha, alpha)).for_answering()
            }
            false => TraceRequest::new(&self.request, &[], TracePart::Sources).request,
        };
        StepRequest { request, recipe, prefix, token, wanted: Vec::new() }
    }

    /// The spot at a token of an answer, or else what to ask for it. `index` must be within that answer.
    pub fn spot(&self, side: Side, index: usize) -> Result<Spot, Box<StepRequest>> {
        let answer = self.answer(side);
        if index >= self.plotted_steps(side) {
            return Err(self.step_request(self.recipe.clone(), answer[..index].to_vec(), answer[index]).into());
        }
        let step = Step { token: answer[index], ..self.steps[index].clone() };
        Ok(Spot {
            side,
            index,
            step,
            copy_passes: Vec::new(),
            copies: None,
            vocabularies: vec![self.vocabulary.clone()],
        })
    }

    /// `request` as a command must give it to reach a token: one of the baseline's own words is reached by forcing it.
    pub fn reaching(&self, request: &Request, side: Side, index: usize) -> Request {
        let mut request = request.clone();
        if index >= self.plotted_steps(side) {
            request.start = ReplyStart { tokens: self.baseline[..=index].to_vec(), text: String::new() };
        }
        request
    }

    /// The spot at one of the baseline's own words.
    pub fn spot_of(&self, plotted: &PlottedStep) -> Spot {
        Spot {
            side: Side::Baseline,
            index: plotted.prefix.len(),
            step: plotted.step.clone(),
            copy_passes: Vec::new(),
            copies: None,
            vocabularies: vec![self.vocabulary.clone(), plotted.vocabulary.clone()],
        }
    }

    /// The copy passes that judge a token: its own image's, and the other's or the one that its word leaked from.
    /// `None` where nothing is tested.
    pub fn copies_request(&self, side: Side, index: usize, outline: &Outline, words: &[Word]) -> Option<StepRequest> {
        let (answer, images) = (self.answer(side), self.request.pictures.len());
        // The end token is not judged, but keeps the columns of the word before it.
        let claim = outline.claim_at(index.min(self.reply(side).len().saturating_sub(1)))?;
        let leaked = words.iter().find(|word| word.is_leaked() && word.tokens.contains(&index));
        let only_other = (images == 2).then(|| 1 - claim.images[0]);
        let other = only_other.or(leaked.map(|word| word.strongest_image)).map(|image| Pass::copies(&[image], images));
        let copies = [Pass::copies(&claim.images, images)].into_iter().chain(other).map(|pass| (pass, Weight::ZERO));
        let recipe = Recipe::of([(Pass::baseline(images), Weight::ONE)].into_iter().chain(copies));
        Some(self.step_request(recipe.into(), claim.passage.before(index, &answer), answer[index]))
    }
}

impl Session {
    pub fn plot_step(&mut self, asked: &StepRequest, control: &Control) -> Result<PlottedStep> {
        let StepRequest { request, recipe, prefix, token, wanted } = asked;
        let rows = self.logits_after(request, recipe, prefix, control)?;
        Ok(PlottedStep {
            prefix: prefix.clone(),
            step: Step { token: *token, logits: StepLogits::new(recipe.clone(), rows).into() },
            alpha: request.settings.alpha(),
            wanted: wanted.clone(),
            vocabulary: self.checkpoint().tokenizer.vocabulary.clone(),
        })
    }
}
