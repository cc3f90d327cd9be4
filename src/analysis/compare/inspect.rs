//! Questions about one step, answered on demand: watched words, taps, attention, and the exact pixels.

use crate::analysis::{Request, Session};
use crate::control::Control;
use crate::engine::{Reading, Tap, View, mean_line};
use crate::error::{Result, misuse};
use crate::method::{Pass, Recipe, StepLogits};
use crate::model::{Checkpoint, Head, Region};
use image::RgbImage;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::Arc;

/// A word that is plotted in every pass.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Watch {
    pub text: String,
    /// Empty until a model has split it.
    pub tokens: Vec<u32>,
}

impl Watch {
    /// Each of its tokens takes a step in every pass.
    const MAX_LETTERS: usize = 200;

    pub fn check(text: &str) -> Result<()> {
        if text.chars().nth(Self::MAX_LETTERS).is_some() {
            misuse!("a watched word is over the limit of {} characters; give a word or a phrase", Self::MAX_LETTERS);
        }
        Ok(())
    }
}

/// Every pass's logits at each token of a word, with the word's earlier tokens forced.
#[derive(Debug, Clone)]
pub struct Continuation {
    pub tokens: Vec<u32>,
    pub steps: Vec<Arc<StepLogits>>,
}

impl Continuation {
    /// The first token's logit in each pass, and then in `f_final`.
    pub fn first_logits(&self, alpha: f64, scale_matched: bool) -> Option<Vec<f32>> {
        let (&token, step) = self.tokens.first().zip(self.steps.first())?;
        let mut logits = step.logits_of(token)?;
        logits.push(step.final_logits(alpha, scale_matched)[step.column(token)?]);
        Some(logits)
    }

    /// The word's log-probability in each pass, and then in `f_final`. `None` if a run file lacks a token.
    pub fn log_probabilities(&self, alpha: f64, scale_matched: bool) -> Option<Vec<f32>> {
        let mut sums = vec![0.0; self.steps.first()?.rows().len() + 1];
        for (&token, step) in self.tokens.iter().zip(&self.steps) {
            let column = step.column(token)?;
            let mixed = step.final_logits(alpha, scale_matched);
            let passes = step.rows().iter().zip(step.log_totals()).map(|(row, total)| row[column] - total);
            sums.iter_mut()
                .zip(passes.chain([mixed[column] - step.final_total(&mixed, alpha, scale_matched)]))
                .for_each(|(sum, term)| *sum += term);
        }
        Some(sums)
    }
}

/// The heads that attention is averaged over.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HeadChoice {
    /// Every head of these layers.
    Layers(Range<usize>),
    Named(Vec<Head>),
}

impl std::fmt::Display for HeadChoice {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Layers(layers) => write!(formatter, "layers {} to {}", layers.start, layers.end.saturating_sub(1)),
            Self::Named(heads) => formatter.write_str(&Head::phrase(heads)),
        }
    }
}

/// Where the token before a step looked, averaged over some heads. Attention is not cause.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Attention {
    /// The attention on each token so far.
    pub weights: Vec<f32>,
    /// For each image place, its tokens' regions and weights.
    pub images: Vec<Vec<(Option<Region>, f32)>>,
}

impl Attention {
    pub fn share(&self, image: usize) -> f32 {
        self.images[image].iter().map(|(_, weight)| weight).sum()
    }

    /// Attention for each unit of area on a square grid over `image`, with overlapping tiles added up.
    pub fn heat_map(&self, image: usize, side: usize) -> Vec<f32> {
        let mut cells = vec![0.0; side * side];
        let covered =
            |from: f32, to: f32| (from * side as f32).round() as usize..((to * side as f32).round() as usize).min(side);
        for ([left, top, right, bottom], weight) in
            self.images[image].iter().filter_map(|&(region, weight)| Some((region?, weight)))
        {
            for row in covered(top, bottom) {
                covered(left, right)
                    .for_each(|column| cells[row * side + column] += weight / ((right - left) * (bottom - top)));
            }
        }
        cells
    }
}

impl Request {
    /// The tiles of each image as `pass` gets them, back in 8 bits. Diffusion noise beyond that range is clipped.
    pub fn tiles_seen(&self, checkpoint: &Checkpoint, pass: &Pass) -> Result<Vec<Vec<RgbImage>>> {
        let message = self.message();
        let passes = std::slice::from_ref(pass);
        let prompt = message.estimate(checkpoint, &self.settings, passes)?.prompt;
        let normalisation = checkpoint.normalisation;
        let tiles = |view: &View| {
            let displayable = |tile: Vec<f32>| {
                let levels = tile.into_iter().enumerate().map(|(index, value)| normalisation.level(index, value));
                RgbImage::from_raw(view.layout.tile.width as u32, view.layout.tile.height as u32, levels.collect())
            };
            view.pixels(checkpoint).into_iter().filter_map(displayable).collect()
        };
        let inputs = message.inputs(checkpoint, &self.settings, passes, &prompt)?;
        Ok(inputs.iter().flat_map(|input| &input.views).map(tiles).collect())
    }
}

impl Session {
    /// What `tap` reads from each of `passes`, with `reply` held fixed. `request.start` plays no part.
    pub fn read(
        &mut self,
        request: &Request,
        passes: &[Pass],
        reply: &[u32],
        tap: &Tap,
        control: &Control,
    ) -> Result<Vec<Reading>> {
        request.check()?;
        let settings = request.settings.with_length(reply.len());
        let (_, rows) = self.start(&request.message(), &settings, passes, control)?;
        self.engine.read(&rows, reply, tap, control)
    }

    /// The tokens of `text` as a word within a sentence: with a space before it, unless it starts with punctuation.
    pub fn split_word(&self, text: &str) -> Result<Vec<u32>> {
        let space = if text.starts_with(char::is_alphabetic) { " " } else { "" };
        self.checkpoint().tokenizer.encode(&format!("{space}{text}"))
    }

    /// Scores `tokens` as the continuation of the reply `prefix`.
    pub fn continuation(
        &mut self,
        request: &Request,
        recipe: &Arc<Recipe>,
        prefix: &[u32],
        tokens: &[u32],
        control: &Control,
    ) -> Result<Continuation> {
        let settings = request.settings.with_length(prefix.len() + tokens.len());
        let (_, mut rows) = self.start(&request.message(), &settings, &recipe.passes(), control)?;
        self.engine.feed(&mut rows, prefix, control)?;
        let by_pass = self.engine.logits_along(&rows, tokens, control)?;
        let step = |index: usize| {
            Arc::new(StepLogits::new(recipe.clone(), by_pass.iter().map(|logits| logits[index].clone()).collect()))
        };
        Ok(Continuation { tokens: tokens.to_vec(), steps: (0..tokens.len()).map(step).collect() })
    }

    /// Every pass's logits after the reply `prefix`.
    pub fn logits_after(
        &mut self,
        request: &Request,
        recipe: &Recipe,
        prefix: &[u32],
        control: &Control,
    ) -> Result<Vec<Arc<[f32]>>> {
        request.check()?;
        let settings = request.settings.with_length(prefix.len() + 1);
        let (_, mut rows) = self.start(&request.message(), &settings, &recipe.passes(), control)?;
        self.engine.feed(&mut rows, prefix, control)?;
        Ok(rows.into_iter().map(|row| row.logits).collect())
    }

    /// The attention behind the token that follows the reply `prefix` in `pass`.
    pub fn attention(
        &mut self,
        request: &Request,
        prefix: &[u32],
        pass: &Pass,
        heads: &HeadChoice,
        control: &Control,
    ) -> Result<Attention> {
        let tap = match heads.clone() {
            HeadChoice::Layers(layers) => Tap::Attention { layers },
            HeadChoice::Named(heads) if heads.is_empty() => misuse!("no head is named; name one, such as 21.8"),
            HeadChoice::Named(heads) => Tap::AttentionOfHeads(heads),
        };
        let message = request.message();
        let passes = std::slice::from_ref(pass);
        let weights = mean_line(&self.read(request, passes, prefix, &tap, control)?.concat());
        let prompt = message.prompt(self.checkpoint(), &request.settings.with_length(prefix.len()), pass)?;
        let mut images = vec![Vec::new(); request.pictures.len()];
        for placed in &prompt.images {
            let places = prompt.layouts[placed.image].regions.iter().zip(&placed.tokens);
            images[placed.image].extend(places.map(|(&region, &place)| (region, weights[place])));
        }
        Ok(Attention { weights, images })
    }
}
