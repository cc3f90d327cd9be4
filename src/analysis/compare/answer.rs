//! One method's answer without its passes, to stand beside the others.

use crate::analysis::question::message::count_encodings;
use crate::analysis::{Request, Session, Trace, TracePart, TraceRequest};
use crate::control::Control;
use crate::error::Result;
use crate::system::counted;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MethodAnswer {
    /// The reply, with its words' sources.
    pub trace: Trace,
    /// The reply reached the length limit.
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
        write!(formatter, "{}, {}", counted(self.passes, "pass"), counted(self.encodings, "encoding"))
    }
}

impl MethodAnswer {
    pub fn text(&self) -> String {
        self.trace.vocabulary.decode(&self.trace.reply)
    }
}

impl Request {
    pub fn answer_cost(&self) -> Result<AnswerCost> {
        let passes = self.plan()?.weighed().passes();
        Ok(AnswerCost { passes: passes.len(), encodings: count_encodings(&self.settings, &passes) })
    }
}

impl Session {
    pub fn answer(&mut self, request: &Request, control: &Control) -> Result<MethodAnswer> {
        request.check()?;
        control.report(format!("Answering with {}", request.settings.spec.phrase()), 0, 1);
        let quiet = control.quiet();
        let forced = self.forced_tokens(&request.start)?;
        let tokens = self.write_until(&request.message(), &request.settings, &forced, |_| None, &quiet)?;
        let reply = self.checkpoint().tokenizer.vocabulary.without_stop(&tokens).to_vec();
        let trace = self.trace(&TraceRequest::new(request, &reply, TracePart::Sources), &quiet)?;
        Ok(MethodAnswer { trace, is_cut: reply.len() == tokens.len() })
    }
}
