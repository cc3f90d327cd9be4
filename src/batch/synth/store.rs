//! What a synthesis keeps in its folder. Images count from 0, in the order of the plan's list.

use super::record::{Reason, Record};
use crate::analysis::Settings;
use crate::batch::journal::{read_entries, read_versioned, write_json};
use crate::batch::photos::Photos;
use crate::error::{Result, fail};
use crate::model::{ModelInfo, Processing};
use crate::overwrite::Replace;
use crate::system::{counted, without_folders_in};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use strum::VariantArray;

/// Releases wrote versions 1 and 3. Version 4 added the digests of each photo, the weights and the processing.
pub const SYNTH_VERSION: u64 = 4;
pub const PLAN_FILE: &str = "synth.json";
pub const STAGE_FILES: [&str; 4] = ["profiles.jsonl", "connections.jsonl", "relations.jsonl", "records.jsonl"];
pub const REVIEW_FILE: &str = "review.json";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SynthPlan {
    pub version: u64,
    #[serde(flatten)]
    pub photos: Photos,
    pub model: ModelInfo,
    pub text_model: ModelInfo,
    pub model_hashes: [String; 2],
    /// Both models' whole digests, where `model_hashes` have samples. Unknown before version 4, as is `processing`.
    pub weights: Option<[String; 2]>,
    pub processing: Option<Processing>,
    /// LLaMA-Factory's name for the model's chat template.
    pub template: Option<String>,
    pub settings: Settings,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Profile {
    pub overall: String,
    pub background: String,
    pub attributes: String,
    pub interactions: String,
    pub embedding: Vec<f32>,
    pub error: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Connection {
    pub pair: [usize; 2],
    pub similarity: f64,
    pub yes_odds: f32,
    /// Words that both profiles use.
    pub shared: Vec<String>,
    pub connected: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Relations {
    pub pair: [usize; 2],
    pub temporal: String,
    pub spatial: String,
    pub semantic: String,
}

#[derive(Serialize, Deserialize)]
struct Review {
    version: u64,
    rejected: BTreeSet<usize>,
}

#[derive(Debug, Clone)]
pub struct Synthesis {
    pub folder: PathBuf,
    pub plan: SynthPlan,
    pub profiles: Vec<Profile>,
    pub connections: Vec<Connection>,
    pub relations: Vec<Relations>,
    pub records: Vec<Record>,
    /// The ids of the records that a user rejected.
    pub rejected: BTreeSet<usize>,
}

impl Profile {
    pub fn answers(&self) -> [&str; 4] {
        [&self.overall, &self.background, &self.attributes, &self.interactions]
    }

    pub fn text(&self) -> String {
        self.answers().join(" ")
    }
}

impl Relations {
    pub fn text(&self) -> String {
        format!("{} {} {}", self.temporal, self.spatial, self.semantic)
    }
}

impl Synthesis {
    pub fn is_at(folder: &Path) -> bool {
        folder.join(PLAN_FILE).exists()
    }

    /// Reads a synthesis as far as it has come.
    pub fn read(folder: &Path) -> Result<Self> {
        let [profiles, connections, relations, records] = STAGE_FILES.map(|name| folder.join(name));
        let review = folder.join(REVIEW_FILE);
        let synthesis = Self {
            folder: folder.to_owned(),
            plan: read_versioned(&folder.join(PLAN_FILE), SYNTH_VERSION)?,
            profiles: read_entries(&profiles)?,
            connections: read_entries(&connections)?,
            relations: read_entries(&relations)?,
            records: read_entries(&records)?,
            rejected: if review.exists() {
                read_versioned::<Review>(&review, SYNTH_VERSION)?.rejected
            } else {
                BTreeSet::new()
            },
        };
        let paired = synthesis.connections.iter().flat_map(|connection| &connection.pair);
        let recorded = synthesis.records.iter().flat_map(|record| &record.images);
        if paired.chain(recorded).any(|&image| image >= synthesis.plan.photos.paths.len()) {
            fail!("the files in {} do not fit each other; start again in another folder", folder.display());
        }
        Ok(synthesis)
    }

    /// The records that go into the training files.
    pub fn kept(&self) -> impl Iterator<Item = &Record> {
        self.records.iter().filter(|record| record.dropped.is_none() && !self.rejected.contains(&record.id))
    }

    pub fn set_rejected(&mut self, id: usize, rejected: bool) -> Result<()> {
        self.check_training_files(Replace::OnlyOurs)?;
        if rejected {
            self.rejected.insert(id);
        } else {
            self.rejected.remove(&id);
        }
        write_json(
            &self.folder.join(REVIEW_FILE),
            &Review { version: SYNTH_VERSION, rejected: self.rejected.clone() },
        )?;
        self.write_training_files(Replace::OnlyOurs)
    }

    fn dropped(&self) -> impl Iterator<Item = (String, usize)> {
        let count = |reason: Reason| self.records.iter().filter(|record| record.dropped == Some(reason)).count();
        Reason::VARIANTS.iter().map(move |&reason| (reason.to_string(), count(reason)))
    }

    pub fn bad_images(&self) -> Vec<String> {
        self.profiles.iter().filter_map(|profile| profile.error.as_deref().map(without_folders_in)).collect()
    }

    fn connected(&self) -> usize {
        self.connections.iter().filter(|connection| connection.connected).count()
    }

    pub fn summary(&self) -> String {
        let images = counted(self.profiles.len() - self.bad_images().len(), "image");
        let pairs = counted(self.connections.len(), "shortlisted pair");
        let connected = self.connected();
        let dropped = self.dropped().map(|(reason, count)| format!("{count} {reason}")).collect::<Vec<_>>().join(", ");
        format!(
            "{images} profiled; {connected} of {pairs} connected. {} kept of {} written; dropped: {dropped}; rejected: {}.",
            counted(self.kept().count(), "record"),
            self.records.len(),
            self.rejected.len()
        )
    }

    pub fn json(&self) -> Value {
        json!({
            "images": self.plan.photos.paths.len(),
            "bad_images": self.bad_images(),
            "pairs": self.connections.len(),
            "connected": self.connected(),
            "written": self.records.len(),
            "records": self.kept().count(),
            "dropped": self.dropped().collect::<Value>(),
            "rejected": self.rejected.len(),
            "source": self.source(),
        })
    }
}
