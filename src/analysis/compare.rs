//! The baseline's answer beside the method's, with every pass's logits at every step.

use crate::control::Control;
use crate::engine::sample;
use crate::error::{Result, misuse};
use crate::method::{Attribution, Pass, StepLogits};
use crate::model::{Checkpoint, Vocabulary, place_images};
use crate::picture::Picture;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::Instant;
use super::session::{Estimate, Message, ModelInfo, Session, estimate};
use super::settings::Settings;

/// What both answers are made to start with: `tokens`, and then `text`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ReplyStart {
    pub tokens: Vec<u32>,
    pub text: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Request {
    pub pictures: Vec<Picture>,
    /// May place images as `{1}`, `{2}`.
    pub prompt: String,
    pub start: ReplyStart,
    pub settings: Settings,
}

impl Request {
    pub fn with(&self, settings: Settings) -> Self {
        Self { settings, ..self.clone() }
    }

    pub fn passes(&self) -> Vec<Pass> {
        Pass::all(self.pictures.len()).collect()
    }

    pub fn message(&self) -> Message<'_> {
        Message { pictures: &self.pictures, parts: place_images(&self.prompt, self.pictures.len()), reply_start: "" }
    }

    pub fn check(&self) -> Result<()> {
        if self.pictures.is_empty() {
            misuse!("there is no image; add at least one");
        }
        if self.prompt.trim().is_empty() {
            misuse!("the prompt is empty; type a question about the images");
        }
        self.settings.check(self.pictures.len())
    }

    pub fn estimate(&self, checkpoint: &Checkpoint) -> Result<Estimate> {
        estimate(checkpoint, &self.pictures, &self.message().parts, "", &self.settings, self.pictures.len() + 2)
    }
}

#[derive(Debug, Clone)]
pub struct Step {
    pub token: u32,
    pub logits: Arc<StepLogits>,
}

/// Cheap to clone.
#[derive(Debug, Clone)]
pub struct Comparison {
    pub request: Request,
    pub model: ModelInfo,
    pub vocabulary: Arc<Vocabulary>,
    pub prompt_ids: Arc<[u32]>,
    /// The baseline's own answer.
    pub baseline: Vec<u32>,
    /// The method's answer. Every pass's logits, the baseline's too, are on this prefix.
    pub steps: Vec<Step>,
    /// How many steps were forced.
    pub forced: usize,
    /// False while tokens are still to come.
    pub finished: bool,
    pub seconds: f64,
}

/// An α at which the greedy answer changes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct AlphaMark {
    pub alpha: f64,
    pub step: usize,
    /// What is chosen there instead, on the far side of the mark.
    pub token: u32,
}

impl Comparison {
    pub fn settings(&self) -> &Settings {
        &self.request.settings
    }

    pub fn tokens(&self) -> Vec<u32> {
        self.steps.iter().map(|step| step.token).collect()
    }

    pub fn text(&self) -> String {
        self.vocabulary.decode(&self.tokens())
    }

    pub fn baseline_text(&self) -> String {
        self.vocabulary.decode(&self.baseline)
    }

    /// The step at which the two answers part.
    pub fn first_difference(&self) -> Option<usize> {
        self.steps.iter().zip(&self.baseline).position(|(step, &token)| step.token != token)
    }

    /// The greedy result at another α, from the stored logits. It stops, unfinished, at the first token that changes.
    /// A sampled answer has no such short cut, and gives `None`.
    pub fn at_alpha(&self, alpha: f64) -> Option<Self> {
        let mut result = self.clone();
        if alpha == self.settings().alpha {
            return Some(result);
        }
        if !self.settings().is_greedy() {
            return None;
        }
        result.request.settings.alpha = alpha;
        let mut free_steps = self.steps.iter().enumerate().skip(self.forced);
        if let Some((index, step)) = free_steps.find(|(_, step)| step.logits.greedy(alpha) != step.token) {
            result.steps.truncate(index + 1);
            result.steps[index].token = step.logits.greedy(alpha);
            result.finished = false;
        }
        Some(result)
    }

    /// Where the greedy answer changes as α moves away from its value, in ascending order. A mark at a later step
    /// is left out once an earlier step has changed, since that step would no longer be reached.
    pub fn alpha_marks(&self) -> Vec<AlphaMark> {
        let (mut above, mut below) = (Vec::new(), Vec::new());
        for (step, Step { logits, .. }) in
            self.steps.iter().enumerate().skip(self.forced).filter(|_| self.settings().is_greedy())
        {
            for pair in logits.breakpoints().windows(2) {
                match pair[1].alpha {
                    alpha if alpha > self.settings().alpha => {
                        above.push(AlphaMark { alpha, step, token: pair[1].token })
                    }
                    alpha => below.push(AlphaMark { alpha, step, token: pair[0].token }),
                }
            }
        }
        above.sort_by(|a, b| a.alpha.total_cmp(&b.alpha));
        below.sort_by(|a, b| b.alpha.total_cmp(&a.alpha));
        for marks in [&mut above, &mut below] {
            let mut earliest = usize::MAX;
            marks.retain(|mark| {
                earliest = earliest.min(mark.step);
                mark.step == earliest
            });
        }
        below.into_iter().rev().chain(above).collect()
    }

    /// The default rival at `step`, and the split of the chosen token's margin over it.
    pub fn attribution(&self, step: usize) -> Option<(u32, Attribution)> {
        let (Step { token, logits }, alpha) = (self.steps.get(step)?, self.settings().alpha);
        let rival = logits.rival(*token, alpha)?;
        Some((rival, logits.attribute(*token, rival, alpha)?))
    }

    pub fn size_bytes(&self) -> usize {
        self.steps.iter().map(|step| step.logits.size_bytes()).sum()
    }
}

impl Session {
    /// Decodes both answers in one batch. `on_step` sees the result grow.
    pub fn compare(
        &mut self,
        request: &Request,
        control: &Control,
        mut on_step: impl FnMut(&Comparison),
    ) -> Result<Comparison> {
        let began = Instant::now();
        request.check()?;
        let settings = request.settings.effective();
        let forced = [request.start.tokens.clone(), self.checkpoint().tokenizer.encode(&request.start.text)?].concat();
        let (prompt, mut rows) = self.start(&request.message(), &settings, &request.passes(), control)?;
        let vocabulary = self.checkpoint().tokenizer.vocabulary.clone();
        let mut result = Comparison {
            request: request.with(settings),
            model: self.info.clone(),
            vocabulary: vocabulary.clone(),
            prompt_ids: prompt.ids.into(),
            baseline: Vec::new(),
            steps: Vec::new(),
            forced: forced.len(),
            finished: false,
            seconds: 0.0,
        };
        if let Some(token) = forced.iter().find(|&&token| token as usize >= self.checkpoint().vocabulary_size()) {
            misuse!("the forced token {token} is not in this model's vocabulary; clear the start of the reply");
        }
        let mut baseline_row = Some(rows[0].clone());
        for step in 0..settings.max_tokens {
            control.report("Decoding", step, settings.max_tokens);
            let choose = |logits: &[f32]| {
                forced
                    .get(step)
                    .map_or_else(|| sample(logits, settings.temperature, settings.seed, step), |&token| Ok(token))
            };
            let mut tokens = Vec::new();
            if !rows.is_empty() {
                let logits = StepLogits::new(
                    settings.mixer(request.pictures.len()),
                    rows.iter().map(|row| row.logits.clone()).collect(),
                );
                let token = choose(&logits.mixed(settings.alpha))?;
                result.steps.push(Step { token, logits: Arc::new(logits) });
                if vocabulary.stop.contains(&token) {
                    rows.clear();
                }
                tokens.resize(rows.len(), token);
            }
            let method_rows = rows.len();
            if let Some(row) = baseline_row.take() {
                let token = choose(&row.logits)?;
                result.baseline.push(token);
                if !vocabulary.stop.contains(&token) {
                    rows.push(row);
                    tokens.push(token);
                }
            }
            if rows.is_empty() || step + 1 == settings.max_tokens {
                break;
            }
            on_step(&result);
            self.engine.step(&mut rows, &tokens, control)?;
            baseline_row = rows.split_off(method_rows).pop();
        }
        (result.finished, result.seconds) = (true, began.elapsed().as_secs_f64());
        Ok(result)
    }
}
