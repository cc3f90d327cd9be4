//! `run.json`, and the way from its earlier versions to this one.

use super::run::OtherAnswer;
use super::steps::StoredStep;
use super::view::{Pin, Selection};
use crate::analysis::{Captions, Chain, Exchange, Leaks, Probe, ReplyStart, Settings, Trace, Watch};
use crate::error::{Error, Result, fail};
use crate::method::{PassName, Recipe};
use crate::model::{ModelInfo, Vocabulary};
use crate::picture::{MAX_PICTURES, Page};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::sync::Arc;

/// Version 3 added the traces, L and the asked images. Version 4 added labels, recipes and other methods' answers.
/// Version 5 added the selection, pins, every image's caption, sweeps, controls and matrices. Version 6 added the precision.
/// Version 7 added pages and the closed thinking block, and has no absolute paths.
pub const RUN_FILE_VERSION: u64 = 7;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub version: u64,
    pub model: ModelInfo,
    pub images: Vec<StoredImage>,
    pub system: Option<String>,
    pub turns: Vec<Exchange>,
    pub prompt: String,
    pub start: ReplyStart,
    pub settings: Settings,
    /// Its passes, by name, in the order of their logits.
    pub recipe: Arc<Recipe>,
    pub prompt_ids: Vec<u32>,
    pub baseline: Vec<u32>,
    /// Their logits are in `logits.f32`.
    pub steps: Vec<StoredStep>,
    pub forced: usize,
    pub finished: bool,
    pub seconds: f64,
    pub vocabulary: Vocabulary,
    pub probe: Option<([usize; 2], Arc<Probe>)>,
    pub watched: Vec<Watch>,
    pub chain: Option<Arc<Chain>>,
    #[serde(default)]
    pub leaks: Leaks,
    #[serde(default)]
    pub traces: Vec<Arc<Trace>>,
    pub asked: Option<Vec<usize>>,
    #[serde(default)]
    pub others: Vec<OtherAnswer>,
    #[serde(default)]
    pub selection: Selection,
    #[serde(default)]
    pub pins: Vec<Pin>,
    #[serde(default)]
    pub captions: Captions,
}

#[derive(Serialize, Deserialize)]
pub struct StoredImage {
    pub name: String,
    /// Only in workspaces, and in run files up to version 6.
    pub path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<Page>,
}

pub fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Failed(format!("it is damaged or not a run file ({cause}); use another copy, or run the comparison again"))
}

impl Manifest {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            version: u64,
        }
        let Header { version } = serde_json::from_slice(bytes).map_err(damaged)?;
        match version {
            2..=RUN_FILE_VERSION => serde_json::from_slice(bytes).map_err(damaged),
            ..2 => serde_json::from_slice(bytes).and_then(from_version_1).map_err(damaged),
            _ => fail!(
                "it has format version {version}, and this leakscope reads up to {RUN_FILE_VERSION}; update leakscope"
            ),
        }
    }
}

/// Version 1 had one turn, and knew its passes by their order: the baseline, each focused pass, and the noise pass.
fn from_version_1(mut old: Map<String, Value>) -> serde_json::Result<Manifest> {
    let settings = Settings::deserialize(old.get("settings").unwrap_or(&Value::Null))?;
    // Too many are refused later, and must not be planned for here.
    let images = old.get("images").and_then(Value::as_array).map_or(0, Vec::len).min(MAX_PICTURES);
    old.insert("recipe".into(), json!(settings.recipe(images)));
    old.insert("turns".into(), json!([]));
    let mut old = Value::Object(old);
    let questions = old.pointer_mut("/probe/1/questions").and_then(Value::as_array_mut);
    for logits in questions.into_iter().flatten().filter_map(|question| question.pointer_mut("/letters/logits")) {
        let names = [PassName::Baseline, PassName::Focused(0), PassName::Focused(1), PassName::Noise];
        let rows = Vec::<Value>::deserialize(&*logits)?;
        *logits = names.iter().map(PassName::to_string).zip(rows).collect();
    }
    serde_json::from_value(old)
}
