//! Those that read along a reply that is held fixed.

use crate::analysis::{Attention, Continuation, LeakCurve, LeakRequest, Request, Trace, TraceRequest, Wording};
use crate::engine::{Reading, Tap};
use crate::error::Result;
use crate::method::Pass;
use crate::picture::Picture;
use crate::service::ask::{Ask, Call};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// `tokens` as the continuation of the reply `prefix`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ScoreWord {
    pub request: Request,
    pub prefix: Vec<u32>,
    pub tokens: Vec<u32>,
}

impl Ask for ScoreWord {
    type Answer = Continuation;

    fn answer(&self, Call { host, control, .. }: Call) -> Result<Self::Answer> {
        host.session(control)?.continuation(&self.request, &self.prefix, &self.tokens, control)
    }

    fn pictures(&self) -> &[Picture] {
        &self.request.pictures
    }

    fn size_bytes(answer: &Self::Answer) -> usize {
        answer.steps.iter().map(|step| step.size_bytes()).sum()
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

/// A tap on any passes, with their edits.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReadPasses {
    pub request: Request,
    pub passes: Vec<Pass>,
    pub reply: Vec<u32>,
    pub tap: Tap,
}

impl Ask for ReadPasses {
    type Answer = Vec<Reading>;

    fn answer(&self, Call { host, control, .. }: Call) -> Result<Self::Answer> {
        host.session(control)?.read(&self.request, &self.passes, &self.reply, &self.tap, control)
    }

    fn pictures(&self) -> &[Picture] {
        &self.request.pictures
    }

    fn size_bytes(answer: &Self::Answer) -> usize {
        answer.iter().flatten().map(|line| size_of_val(&line[..])).sum()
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
