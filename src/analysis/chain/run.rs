//! Follows the steps of the model, or else falls back.

use super::steps::{Chain, ChainRequest};
use super::walk::Walk;
use crate::analysis::{Cost, Session, first_sentence};
use crate::control::Control;
use crate::error::Result;

impl Session {
    pub fn chain(&mut self, request: &ChainRequest, control: &Control) -> Result<Chain> {
        self.walk(request, true, control)
    }

    /// Without `concludes`, the model writes no final answer.
    pub fn walk(&mut self, request: &ChainRequest, concludes: bool, control: &Control) -> Result<Chain> {
        request.check()?;
        let before = self.cost;
        let chain = Chain {
            system: request.system.clone(),
            question: request.question.clone(),
            images: request.pictures.len(),
            settings: request.settings.effective(),
            model: self.info.clone(),
            ..Chain::default()
        };
        let mut walk = Walk { session: self, request, control, chain, answer_in: first_sentence };
        control.report("Splitting the question", 0, 1);
        let direct = request.direct();
        let is_each = concludes && direct.asked().is_each;
        walk.chain.fallback = !walk.follow_the_model(concludes && !is_each)?;
        if is_each {
            walk.answer_for_each(direct.alone_questions())?;
        } else if walk.chain.fallback {
            walk.ask_each_image(concludes)?;
        }
        let mut chain = walk.chain;
        if let Some(last) = chain.steps.last_mut() {
            last.stop = true;
        }
        chain.cost = Cost { passes: self.cost.passes - before.passes, tokens: self.cost.tokens - before.tokens };
        Ok(chain)
    }
}
