//! Any query and any answer, for queues, caches and JSON.

use super::queries::{
    AskOtherModel, BaselineReply, Decode, Describe, Diagnose, Diagnosis, EstimateCost, Forecast, FullLogits, Load,
    Machine, MapAttention, ModelFacts, NextLogits, Preload, Prepare, RunControls, ScoreWord, ShowPixels, SplitReply,
    SplitWord, Survey, TracedAnswer,
};
use crate::analysis::{
    Attention, Chain, ChainRequest, Comparison, Continuation, Controls, LeakCurve, LeakRequest, MethodAnswer,
    ModelAnswer, PlottedStep, Probe, ProbeRequest, Request, StepRequest, SweepReading, SweepRun, Trace, TraceRequest,
};
use crate::error::{Context, Result};
use crate::picture::Picture;
use image::RgbImage;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A request with a typed answer. It holds all that its answer depends on but the model, so it is its own cache key.
pub trait Listed: Into<Query> {
    type Answer;

    fn own(answer: &Answer) -> Option<Arc<Self::Answer>>;
}

/// Pairs each query with its answer. An attribute says how that answer crosses the wire.
macro_rules! list {
    ($($(#[$crossing:meta])? $name:ident($query:ty) -> $answer:ty,)*) => {
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
        #[serde(rename_all = "snake_case")]
        pub enum Query {
            $($name($query),)*
        }

        #[derive(Clone, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Answer {
            $($(#[$crossing])? $name(Arc<$answer>),)*
        }

        impl Query {
            pub fn takes(&self, answer: &Answer) -> bool {
                matches!((self, answer), $((Self::$name(_), Answer::$name(_)))|*)
            }
        }

        $(
            impl From<$query> for Query {
                fn from(query: $query) -> Self {
                    Self::$name(query)
                }
            }

            impl Listed for $query {
                type Answer = $answer;

                fn own(answer: &Answer) -> Option<Arc<Self::Answer>> {
                    if let Answer::$name(own) = answer { Some(own.clone()) } else { None }
                }
            }
        )*
    };
}

list! {
    Survey(Survey) -> Machine,
    Diagnose(Diagnose) -> Diagnosis,
    Describe(Describe) -> ModelFacts,
    Load(Load) -> ModelFacts,
    Preload(Preload) -> ModelFacts,
    Prepare(Prepare) -> (),
    Estimate(EstimateCost) -> Forecast,
    #[serde(with = "super::encoded::tiles")]
    Pixels(ShowPixels) -> Vec<Vec<RgbImage>>,
    SplitWord(SplitWord) -> Vec<u32>,
    SplitReply(SplitReply) -> Vec<u32>,
    Decode(Decode) -> String,
    // The two that hold logits have messages of their own, in `wire/sparse.rs`.
    #[serde(skip)]
    Compare(Request) -> Comparison,
    #[serde(skip)]
    ScoreWord(ScoreWord) -> Continuation,
    NextLogits(NextLogits) -> FullLogits,
    BaselineReply(BaselineReply) -> Vec<u32>,
    Traced(TracedAnswer) -> MethodAnswer,
    OtherModel(AskOtherModel) -> ModelAnswer,
    Probe(ProbeRequest) -> Probe,
    Leak(LeakRequest) -> LeakCurve,
    Trace(TraceRequest) -> Trace,
    Step(StepRequest) -> PlottedStep,
    Chain(ChainRequest) -> Chain,
    Controls(RunControls) -> Controls,
    Sweep(SweepRun) -> Vec<SweepReading>,
    Attention(MapAttention) -> Attention,
}

impl Query {
    /// `pictures` must hold those that it names.
    pub fn from_json(json: &serde_json::Value, pictures: &[Picture]) -> Result<Self> {
        Picture::among(pictures, || Self::deserialize(json)).context(|| "cannot read the query")
    }

    pub fn needs_weights(&self) -> bool {
        !matches!(self, Self::Survey(_) | Self::Diagnose(_) | Self::Estimate(_) | Self::Pixels(_))
    }

    /// The pictures that the query names by digest.
    pub fn pictures(&self) -> &[Picture] {
        match self {
            Self::Survey(_) | Self::Diagnose(_) | Self::Describe(_) | Self::Load(_) | Self::Preload(_) => &[],
            Self::SplitWord(_) | Self::SplitReply(_) | Self::Decode(_) => &[],
            Self::Compare(request)
            | Self::Prepare(Prepare(request))
            | Self::Estimate(EstimateCost(request))
            | Self::BaselineReply(BaselineReply(request))
            | Self::Traced(TracedAnswer(request))
            | Self::OtherModel(AskOtherModel { request, .. })
            | Self::Pixels(ShowPixels { request, .. })
            | Self::ScoreWord(ScoreWord { request, .. })
            | Self::NextLogits(NextLogits { request, .. })
            | Self::Trace(TraceRequest { request, .. })
            | Self::Step(StepRequest { request, .. })
            | Self::Controls(RunControls { request, .. })
            | Self::Sweep(SweepRun { request, .. })
            | Self::Attention(MapAttention { request, .. }) => &request.pictures,
            Self::Probe(probe) => &probe.pictures,
            Self::Leak(leak) => &leak.pictures,
            Self::Chain(chain) => &chain.pictures,
        }
    }
}

impl Answer {
    /// The size of an answer that can be large, and 0 for the others.
    pub fn size_bytes(&self) -> usize {
        match self {
            Self::Compare(comparison) => comparison.size_bytes(),
            Self::ScoreWord(word) => word.steps.iter().map(|step| step.size_bytes()).sum(),
            Self::Step(plotted) => plotted.step.logits.size_bytes(),
            Self::NextLogits(logits) => logits.rows.0.len(),
            Self::Pixels(images) => images.iter().flatten().map(|tile| tile.len()).sum(),
            _ => 0,
        }
    }
}
