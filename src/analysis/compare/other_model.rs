//! A second model's plain answer to the same question.

use super::answer::MethodAnswer;
use super::comparison::Comparison;
use crate::analysis::{Judgement, ReplyStart, Request, Session};
use crate::control::Control;
use crate::error::Result;
use crate::model::ModelInfo;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelAnswer {
    pub model: ModelInfo,
    /// Its trace is that model's, and has all that its verdict needs.
    pub answer: MethodAnswer,
    /// How many of its first tokens were forced.
    pub forced: usize,
}

impl ModelAnswer {
    pub fn judgement(&self, request: &Request) -> Option<Judgement> {
        request.judge(&self.answer.trace)
    }
}

impl Comparison {
    /// Its question without the method. Another model has other tokens, so a forced start becomes text.
    pub fn for_other_model(&self) -> Request {
        let ReplyStart { tokens, text } = &self.request.start;
        let start = ReplyStart { tokens: Vec::new(), text: self.vocabulary.decode(tokens) + text };
        Request { start, ..self.request.with(self.settings().plain()) }
    }
}

impl Session {
    pub fn answer_as_other_model(&mut self, request: &Request, control: &Control) -> Result<ModelAnswer> {
        let (answer, forced) = (self.answer(request, control)?, self.forced_tokens(&request.start)?.len());
        Ok(ModelAnswer { model: self.info.clone(), answer, forced })
    }
}
