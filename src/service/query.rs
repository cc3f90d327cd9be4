//! Any query and any answer, for queues, caches and JSON.

use super::ask::{Ask, Call};
use super::queries::{
    BaselineReply, Decode, Describe, Diagnose, EstimateCost, Load, MapAttention, NextLogits, Preload, Prepare,
    RunControls, ScoreWord, ShowPixels, SplitReply, SplitWord, Survey, TracedAnswer,
};
use crate::analysis::{ChainRequest, LeakRequest, ProbeRequest, Request, SweepRun, TraceRequest};
use crate::error::{Context, Result};
use crate::picture::Picture;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A query of the list below, which knows its own kind of `Answer`.
pub trait Listed: Ask + Into<Query> {
    fn own(answer: &Answer) -> Option<Arc<Self::Answer>>;
}

/// An attribute says how that answer crosses the wire.
macro_rules! list {
    ($($(#[$crossing:meta])? $name:ident($query:ty),)*) => {
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
        #[serde(rename_all = "snake_case")]
        pub enum Query {
            $($name($query),)*
        }

        #[derive(Clone, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Answer {
            $($(#[$crossing])? $name(Arc<<$query as Ask>::Answer>),)*
        }

        impl Query {
            pub fn takes(&self, answer: &Answer) -> bool {
                matches!((self, answer), $((Self::$name(_), Answer::$name(_)))|*)
            }

            pub fn needs_weights(&self) -> bool {
                match self {
                    $(Self::$name(_) => <$query>::NEEDS_WEIGHTS,)*
                }
            }
        }

        impl Ask for Query {
            type Answer = Answer;

            fn answer(&self, call: Call) -> Result<Answer> {
                match self {
                    $(Self::$name(query) => Ok(Answer::$name(query.answer(call)?.into())),)*
                }
            }

            fn pictures(&self) -> &[Picture] {
                match self {
                    $(Self::$name(query) => query.pictures(),)*
                }
            }

            fn size_bytes(answer: &Answer) -> usize {
                match answer {
                    $(Answer::$name(answer) => <$query>::size_bytes(answer),)*
                }
            }
        }

        $(
            impl From<$query> for Query {
                fn from(query: $query) -> Self {
                    Self::$name(query)
                }
            }

            impl Listed for $query {
                fn own(answer: &Answer) -> Option<Arc<Self::Answer>> {
                    if let Answer::$name(own) = answer { Some(own.clone()) } else { None }
                }
            }
        )*
    };
}

list! {
    Survey(Survey),
    Diagnose(Diagnose),
    Describe(Describe),
    Load(Load),
    Preload(Preload),
    Prepare(Prepare),
    Estimate(EstimateCost),
    #[serde(with = "super::encoded::tiles")]
    Pixels(ShowPixels),
    SplitWord(SplitWord),
    SplitReply(SplitReply),
    Decode(Decode),
    // The two that hold logits have messages of their own, in `wire/sparse.rs`.
    #[serde(skip)]
    Compare(Request),
    #[serde(skip)]
    ScoreWord(ScoreWord),
    NextLogits(NextLogits),
    BaselineReply(BaselineReply),
    Traced(TracedAnswer),
    Probe(ProbeRequest),
    Leak(LeakRequest),
    Trace(TraceRequest),
    Chain(ChainRequest),
    Controls(RunControls),
    Sweep(SweepRun),
    Attention(MapAttention),
}

impl Query {
    /// `pictures` must hold those that it names.
    pub fn from_json(json: &serde_json::Value, pictures: &[Picture]) -> Result<Self> {
        Picture::among(pictures, || Self::deserialize(json)).context(|| "cannot read the query")
    }
}
