//! The queries that have the model write a reply, or read along one.

use crate::analysis::{Comparison, HeadChoice, ProbeRequest, Request, Session, StepRequest};
use crate::control::Control;
use crate::error::Result;
use crate::method::{Pass, Recipe};
use crate::model::OtherModel;
use crate::service::encoded::Bytes;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::sync::Arc;

/// The method's answer with its words' sources, from only the passes that it weighs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TracedAnswer(pub Request);

/// Another model's plain answer, with its verdict. That model is loaded for this answer only.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AskOtherModel {
    pub model: OtherModel,
    pub request: Request,
}

/// The baseline's own reply, without its end token. No other pass is run, so no masked image is encoded.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BaselineReply(pub Request);

/// `pair` is two of the pictures, for the ordinal test.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunControls {
    pub request: Request,
    pub pair: Option<Box<ProbeRequest>>,
}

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
    pub fn after(comparison: &Comparison, prefix: Vec<u32>, tokens: Vec<u32>) -> Self {
        let StepRequest { request, recipe, prefix, .. } = comparison.step_request(comparison.recipe.clone(), prefix, 0);
        Self { request, recipe, prefix, tokens }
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

impl NextLogits {
    pub fn read(&self, session: &mut Session, control: &Control) -> Result<FullLogits> {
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
}

/// Where `pass` looked for the token after the reply `prefix`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MapAttention {
    pub request: Request,
    pub prefix: Vec<u32>,
    pub pass: Pass,
    pub heads: HeadChoice,
}
