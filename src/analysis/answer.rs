//! One method's answer without its passes, to stand beside the others.

use super::message::count_encodings;
use super::request::Request;
use super::session::Session;
use super::trace::{Part, Trace, TraceRequest};
use crate::control::Control;
use crate::error::Result;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MethodAnswer {
    /// It has the reply, and its words' sources.
    pub trace: Trace,
    /// It reached the length limit.
    pub is_cut: bool,
}

/// What a method needs for its answer, before caching. Passes that are only shown do not count.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct AnswerCost {
    pub passes: usize,
    pub encodings: usize,
}

impl std::fmt::Display for AnswerCost {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let passes = if self.passes == 1 { "pass" } else { "passes" };
        let encodings = if self.encodings == 1 { "encoding" } else { "encodings" };
        write!(formatter, "{} {passes}, {} {encodings}", self.passes, self.encodings)
    }
}

impl MethodAnswer {
    pub fn text(&self) -> String {
        self.trace.vocabulary.decode(&self.trace.reply)
    }
}

impl Request {
    pub fn answer_cost(&self) -> AnswerCost {
        let passes = self.recipe().weighed().passes();
        AnswerCost { passes: passes.len(), encodings: count_encodings(&self.settings, &passes) }
    }
}

impl Session {
    pub fn answer(&mut self, request: &Request, control: &Control) -> Result<MethodAnswer> {
        request.check()?;
        control.report(format!("Answering with {}", request.settings.phrase()), 0, 1);
        let quiet = control.quiet();
        let forced = self.forced_tokens(&request.start)?;
        let tokens = self.write_until(&request.message(), &request.settings, &forced, |_| None, &quiet)?;
        let reply = self.checkpoint().tokenizer.vocabulary.without_stop(&tokens).to_vec();
        let trace = self.trace(&TraceRequest::new(request, &reply, Part::Sources), &quiet)?;
        Ok(MethodAnswer { trace, is_cut: reply.len() == tokens.len() })
    }
}
