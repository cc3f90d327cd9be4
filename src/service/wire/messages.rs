//! What the two ends say. A change here, or to a query or an answer, needs a higher `PROTOCOL`.

use super::sparse::{CompareOptions, Growth, SparseStep};
use crate::control::Progress;
use crate::error::{Error, FailureKind};
use crate::model::ModelSpec;
use crate::service::query::Answer;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::path::PathBuf;

pub const PROTOCOL: u32 = 3;
pub const ALIVE_SECONDS: u64 = 2;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// The file's bytes follow the line. It has no reply: the job that needs a bad picture fails.
    Picture {
        slot: u64,
        name: String,
        path: Option<PathBuf>,
        bytes: u64,
    },
    Forget {
        slot: u64,
    },
    /// A `Query`.
    Ask(Job),
    /// A script's `ScriptTask`.
    Report(Job),
    Cancel,
}

/// A new job cancels the one before it.
#[derive(Serialize, Deserialize)]
pub struct Job {
    pub id: u64,
    pub model: ModelSpec,
    /// The slots of the pictures that the job needs.
    pub pictures: Vec<u64>,
    #[serde(default)]
    pub kept: CompareOptions,
    /// The query or the task, which can be read only among its pictures.
    pub body: Value,
}

#[derive(Serialize, Deserialize)]
pub struct Reply {
    /// The id of the reply's job. A sign of life has none.
    pub id: Option<u64>,
    pub news: News,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum News {
    /// Every `ALIVE_SECONDS` without progress. The count shows whether the way to the server is open too.
    Alive {
        received_bytes: u64,
    },
    Progress(Progress),
    /// More of a comparison. The last ends its job.
    Growth(Box<Growth>),
    /// The answer to `ScoreWord`.
    Word(Vec<SparseStep>),
    Answer(Answer),
    Report(Value),
    Failed(Failure),
}

/// `Error`, which as a public type should not depend on serde.
#[derive(Serialize, Deserialize)]
pub struct Failure {
    kind: FailureKind,
    message: String,
}

impl From<Error> for News {
    fn from(error: Error) -> Self {
        Self::Failed(Failure { kind: FailureKind::from(&error), message: error.to_string() })
    }
}

impl Failure {
    /// A message about files or memory would otherwise seem to be about this machine's.
    pub fn into_error(self, place: &str) -> Error {
        match self.kind {
            FailureKind::Cancelled => Error::Cancelled,
            FailureKind::Usage => Error::Usage(self.message),
            FailureKind::Failed => Error::Failed(format!("on {place}: {}", self.message)),
            FailureKind::OutOfMemory => Error::OutOfMemory,
            FailureKind::Disconnected => Error::Disconnected(self.message),
        }
    }
}
