//! Those that read along a reply that is held fixed.

use crate::analysis::{
    Attention, Comparison, Continuation, LeakCurve, LeakRequest, Request, Trace, TraceRequest, Wording,
};
use crate::error::Result;
use crate::method::{Parameter, Pass, Recipe};
use crate::picture::Picture;
use crate::service::ask::{Ask, Call};
use crate::service::encoded::Bytes;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

/// `tokens` as the continuation of the reply `prefix`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ScoreWord {
    pub request: Request,
    /// The plan of the comparison that the word is plotted in.
    pub recipe: Arc<Recipe>,
    pub prefix: Vec<u32>,
    pub tokens: Vec<u32>,
}

impl ScoreWord {
    pub fn at_step(comparison: &Comparison, step: usize, tokens: Vec<u32>) -> Self {
        // α plays no part, but for a remote model it is the one at which `f_final` is exact.
        let alpha = comparison.steps[step].logits.exact_alpha().unwrap_or(0.0);
        let request = comparison.request.with(comparison.settings().with(Parameter::Alpha, alpha)).for_answering();
        Self { request, recipe: comparison.recipe.clone(), prefix: comparison.tokens()[..step].to_vec(), tokens }
    }
}

impl Ask for ScoreWord {
    type Answer = Continuation;

    fn answer(&self, Call { host, control, .. }: Call) -> Result<Self::Answer> {
        host.session(control)?.continuation(&self.request, &self.recipe, &self.prefix, &self.tokens, control)
    }

    fn pictures(&self) -> &[Picture] {
        &self.request.pictures
    }

    fn size_bytes(answer: &Self::Answer) -> usize {
        answer.steps.iter().map(|step| step.size_bytes()).sum()
    }
}

/// The whole vocabulary's logits after the reply `prefix`, for a script that chooses tokens itself.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NextLogits {
    pub request: Request,
    pub prefix: Vec<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FullLogits {
    pub passes: Vec<String>,
    /// Little-endian f32: a row for each pass, and then `f_final`.
    pub rows: Bytes,
    /// The tokens that end a reply.
    pub stop: BTreeSet<u32>,
    /// The text of the prefix.
    pub text: String,
}

impl Ask for NextLogits {
    type Answer = FullLogits;

    fn answer(&self, Call { host, control, .. }: Call) -> Result<Self::Answer> {
        let session = host.session(control)?;
        let recipe = self.request.plan()?;
        let rows = session.logits_after(&self.request, &recipe, &self.prefix, control)?;
        let mixed = recipe.mix(&rows, self.request.settings.alpha());
        let values = rows.iter().flat_map(|row| row.iter()).chain(&mixed);
        let vocabulary = &session.checkpoint().tokenizer.vocabulary;
        Ok(FullLogits {
            passes: recipe.pass_names().collect(),
            rows: Bytes(values.flat_map(|value| value.to_le_bytes()).collect()),
            stop: vocabulary.stop.clone(),
            text: vocabulary.decode(&self.prefix),
        })
    }

    fn pictures(&self) -> &[Picture] {
        &self.request.pictures
    }

    fn size_bytes(answer: &Self::Answer) -> usize {
        answer.rows.0.len()
    }
}

/// Where `pass` looked for the token after the reply `prefix`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MapAttention {
    pub request: Request,
    pub prefix: Vec<u32>,
    pub pass: Pass,
    pub layers: Range<usize>,
}

impl Ask for MapAttention {
    type Answer = Attention;

    fn answer(&self, Call { host, control, .. }: Call) -> Result<Self::Answer> {
        host.session(control)?.attention(&self.request, &self.prefix, &self.pass, self.layers.clone(), control)
    }

    fn pictures(&self) -> &[Picture] {
        &self.request.pictures
    }
}

impl Ask for TraceRequest {
    type Answer = Trace;

    fn answer(&self, Call { host, control, .. }: Call) -> Result<Self::Answer> {
        host.session(control)?.trace(self, control)
    }

    fn pictures(&self) -> &[Picture] {
        &self.request.pictures
    }
}

impl Ask for LeakRequest {
    type Answer = LeakCurve;

    fn answer(&self, Call { host, control, .. }: Call) -> Result<Self::Answer> {
        host.session(control)?.leak(self, &Wording::default(), control)
    }

    fn pictures(&self) -> &[Picture] {
        &self.pictures
    }
}
