//! One method's answer without its passes, to stand beside the others.

use crate::analysis::question::message::count_encodings;
use crate::analysis::question::references::with_placeholders;
use crate::analysis::{Request, Session, Settings, Trace, capitalised, image_list};
use crate::control::Control;
use crate::error::Result;
use crate::method::{Method, MethodSpec};
use crate::system::counted;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MethodAnswer {
    /// The reply, with what its verdict needs.
    pub trace: Arc<Trace>,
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
        let recipe = self.plan()?.weighed();
        let passes = recipe.each_alone().map_or(recipe.terms.len(), |images| images.len());
        Ok(AnswerCost { passes, encodings: count_encodings(&self.settings, &recipe.passes()) })
    }

    /// The settings of the answer to the asked images alone. `None` if those are unknown, or are all needed at once.
    pub fn alone_settings(&self) -> Option<Settings> {
        let asked = self.asked();
        let is_possible = match asked.is_each {
            true => self.start == Default::default(),
            false => (1..self.pictures.len()).contains(&asked.images.len()),
        };
        is_possible.then(|| self.settings.with_spec(MethodSpec::of(Method::Alone)))
    }

    /// What the method alone sends: the images and the last question of each request.
    pub fn alone_questions(&self) -> Vec<(Vec<usize>, String)> {
        let (message, asked) = (self.message(), self.asked());
        let question = |sent: &[usize]| {
            let conversation = message.conversation.for_only(sent, &message.understanding().names);
            (sent.to_vec(), conversation.turns.last().map_or(String::new(), |turn| with_placeholders(&turn.parts)))
        };
        asked.images.chunks(if asked.is_each { 1 } else { asked.images.len().max(1) }).map(question).collect()
    }

    /// The name of its method's answer, which for the method alone says what was sent.
    pub fn answer_label(&self) -> String {
        let spec = &self.settings.spec;
        match (spec.method == Method::Alone && !spec.labels).then(|| self.asked()) {
            Some(asked) if asked.is_each => "Each image alone".into(),
            Some(asked) if (1..=2).contains(&asked.images.len()) => {
                format!("{} alone", capitalised(&image_list(&asked.images)))
            }
            _ => spec.label(),
        }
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
        let (trace, _) = self.judge(request, &reply, &quiet)?;
        Ok(MethodAnswer { trace: trace.into(), is_cut: reply.len() == tokens.len() })
    }
}
