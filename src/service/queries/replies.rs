//! Those that have the model answer.

use crate::analysis::{
    Chain, ChainRequest, Comparison, Controls, MethodAnswer, Probe, ProbeRequest, Request, SweepReading, SweepRun,
};
use crate::error::Result;
use crate::picture::Picture;
use crate::service::ask::{Ask, Call};
use serde::{Deserialize, Serialize};

impl Ask for Request {
    type Answer = Comparison;

    fn answer(&self, Call { host, control, on_step }: Call) -> Result<Self::Answer> {
        match host.baseline_first {
            true => host.session(control)?.compare_baseline_first(self, control, on_step),
            false => host.session(control)?.compare(self, control, on_step),
        }
    }

    fn pictures(&self) -> &[Picture] {
        &self.pictures
    }

    fn size_bytes(answer: &Self::Answer) -> usize {
        answer.size_bytes()
    }
}

impl Ask for SweepRun {
    type Answer = Vec<SweepReading>;

    fn answer(&self, Call { host, control, .. }: Call) -> Result<Self::Answer> {
        host.session(control)?.sweep(self, control)
    }

    fn pictures(&self) -> &[Picture] {
        &self.request.pictures
    }
}

/// The method's answer with its words' sources, from only the passes that it weighs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TracedAnswer(pub Request);

impl Ask for TracedAnswer {
    type Answer = MethodAnswer;

    fn answer(&self, Call { host, control, .. }: Call) -> Result<Self::Answer> {
        host.session(control)?.answer(&self.0, control)
    }

    fn pictures(&self) -> &[Picture] {
        &self.0.pictures
    }
}

impl Ask for ProbeRequest {
    type Answer = Probe;

    fn answer(&self, Call { host, control, .. }: Call) -> Result<Self::Answer> {
        host.session(control)?.probe(self, control)
    }

    fn pictures(&self) -> &[Picture] {
        &self.pictures
    }
}

impl Ask for ChainRequest {
    type Answer = Chain;

    fn answer(&self, Call { host, control, .. }: Call) -> Result<Self::Answer> {
        host.session(control)?.chain(self, control)
    }

    fn pictures(&self) -> &[Picture] {
        &self.pictures
    }
}

/// `pair` is two of the pictures, for the ordinal test.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunControls {
    pub request: Request,
    pub pair: Option<ProbeRequest>,
}

impl Ask for RunControls {
    type Answer = Controls;

    fn answer(&self, Call { host, control, .. }: Call) -> Result<Self::Answer> {
        host.session(control)?.controls(&self.request, self.pair.as_ref(), control)
    }

    fn pictures(&self) -> &[Picture] {
        &self.request.pictures
    }
}

/// The baseline's own reply, without its end token. No other pass is run, so no masked image is encoded.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BaselineReply(pub Request);

impl Ask for BaselineReply {
    type Answer = Vec<u32>;

    fn answer(&self, Call { host, control, .. }: Call) -> Result<Self::Answer> {
        let request = self.0.with(self.0.settings.baseline());
        request.check()?;
        Ok(host.session(control)?.describe(&request, control)?.token_ids)
    }

    fn pictures(&self) -> &[Picture] {
        &self.0.pictures
    }
}
