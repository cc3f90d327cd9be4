//! Results that take several queries, for fronts that show them at once.

use super::client::Client;
use super::queries::{BaselineReply, Describe, EstimateCost, SplitReply};
use crate::analysis::{
    Finding, Leaks, Probe, ProbeRequest, Request, Side, TracePart, TraceRequest, TracedReply, Word, WordChoice,
};
use crate::control::Control;
use crate::error::Result;
use crate::store::Run;
use std::num::NonZeroUsize;

pub enum ReplyToTrace {
    Baseline,
    Text(String),
    Tokens(Vec<u32>),
}

pub struct TraceOrder {
    pub request: Request,
    pub reply: ReplyToTrace,
    pub word: WordChoice,
    pub band: NonZeroUsize,
}

impl Client {
    /// The probe, and L with its captions.
    pub fn measure_pair(&mut self, request: &ProbeRequest, control: &Control) -> Result<(Probe, Leaks)> {
        let probe = self.ask(request, control)?;
        let for_method = probe.leak_request(&request.pictures, request.settings.alpha());
        let baseline = self.ask(&for_method.clone().for_baseline(), control)?;
        let method = self.ask(&for_method, control)?;
        Ok((probe, Leaks { baseline: Some(baseline.into()), method: Some(method.into()) }))
    }

    /// Traces the words' sources in each answer that lacks them.
    pub fn add_sources(&mut self, run: &mut Run, control: &Control) -> Result<()> {
        for side in Side::BOTH {
            if run.words(side).is_none() {
                run.traces.push(self.ask(&run.comparison.trace_request(side, TracePart::Sources), control)?.into());
            }
        }
        Ok(())
    }

    /// Every word's source, and one word's route.
    pub fn trace_reply(&mut self, order: TraceOrder, control: &Control) -> Result<TracedReply> {
        let TraceOrder { request, reply, word, band } = order;
        self.ask(&EstimateCost(request.clone()), control)?;
        let (writer, reply) = match reply {
            ReplyToTrace::Baseline => {
                (request.settings.baseline().spec.phrase(), self.ask(&BaselineReply(request.clone()), control)?)
            }
            ReplyToTrace::Text(text) => ("the reply".into(), self.ask(&SplitReply(text), control)?),
            ReplyToTrace::Tokens(tokens) => ("the reply".into(), tokens),
        };
        let asked = request.asked_images();
        let mut trace = self.ask(&TraceRequest::new(&request, &reply, TracePart::Sources), control)?;
        let words = trace.words();
        let word: Word = word.among(&words, &asked)?.clone();
        let parts = trace.further_parts(band, Some(&word));
        for (done, part) in parts.iter().enumerate() {
            let control = control.for_part("Tracing", done, parts.len());
            trace.merge(&self.ask(&TraceRequest::new(&request, &reply, part.clone()), &control)?);
        }
        let finding = Finding::of(&[(&writer, &words)], &asked, trace.images);
        let model = self.ask(&Describe, control)?.info;
        Ok(TracedReply { request, model, trace, word, band, finding })
    }
}
