//! What a scan keeps in its folder. Photos count from 0, in the order of the plan's list.

use crate::analysis::{Described, EARLIER_FOLDER, Rule};
use crate::batch::journal::{read_entries, read_versioned};
use crate::batch::photos::Photos;
use crate::error::{Result, fail};
use crate::method::Leak;
use crate::model::{Detail, ModelInfo, Processing};
use crate::system::without_folders_in;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// A release wrote version 2. Version 3 added the digests of each photo and of the weights, and the rule.
pub const SCAN_VERSION: u64 = 3;
pub const PLAN_FILE: &str = "scan.json";
pub const PHOTOS_FILE: &str = "photos.jsonl";
/// Not pairs.jsonl, which is what users call their data sets.
pub const PAIRS_FILE: &str = "scanned.jsonl";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ScanPlan {
    pub version: u64,
    #[serde(flatten)]
    pub photos: Photos,
    pub model: ModelInfo,
    pub model_hash: String,
    /// The digest of all the weights, where `model_hash` has samples. Unknown before version 3.
    pub weights: Option<String>,
    pub processing: Processing,
    pub detail: Detail,
    pub system: Option<String>,
    /// How many are to be tried, once every photo has been read. A later sitting may ask for more.
    pub pairs: Option<usize>,
    /// What marks the leaked words. A folder keeps its rule, so that its pairs can be counted together.
    #[serde(default)]
    pub rule: Rule,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Photo {
    pub caption: String,
    pub embedding: Vec<f32>,
    /// An unreadable photo takes no further part.
    pub error: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Distance {
    Near,
    Far,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    pub photos: [usize; 2],
    pub distance: Distance,
    /// The cosine of their centred embeddings.
    pub similarity: f64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ScannedPair {
    #[serde(flatten)]
    pub candidate: Candidate,
    /// The baseline's leak.
    pub leak: Leak,
    /// The baseline's description of the first photo and of the second.
    pub answers: [Described; 2],
}

#[derive(Debug, Clone)]
pub struct Scan {
    pub folder: PathBuf,
    pub plan: ScanPlan,
    pub photos: Vec<Photo>,
    /// The pairs by L, highest first. Those without one come last.
    pub pairs: Vec<ScannedPair>,
}

impl ScannedPair {
    /// The place whose description shows the leak best.
    pub fn worst_question(&self) -> usize {
        let shares = self.leak.by_question();
        let weight = |place: usize| (self.answers[place].leaked_words.len(), shares[place]);
        usize::from(weight(1) > weight(0))
    }
}

impl Scan {
    pub fn is_at(folder: &Path) -> bool {
        folder.join(PLAN_FILE).exists()
    }

    /// Reads a scan as far as it has come.
    pub fn read(folder: &Path) -> Result<Self> {
        let plan: ScanPlan = read_versioned(&folder.join(PLAN_FILE), SCAN_VERSION)?;
        // Pairs first: a running scan has written every photo before its first pair.
        let mut pairs: Vec<ScannedPair> = read_entries(&folder.join(PAIRS_FILE))?;
        let photos: Vec<Photo> = read_entries(&folder.join(PHOTOS_FILE))?;
        let mut named = pairs.iter().flat_map(|pair| pair.candidate.photos);
        if photos.len() > plan.photos.paths.len() || named.any(|photo| photo >= photos.len()) {
            fail!("the files in {} do not fit each other; start again in another folder", folder.display());
        }
        let share = |pair: &ScannedPair| pair.leak.share().unwrap_or(f64::NEG_INFINITY);
        pairs.sort_by(|a, b| share(b).total_cmp(&share(a)));
        Ok(Self { folder: folder.to_owned(), plan, photos, pairs })
    }

    pub fn name(&self, photo: usize) -> String {
        self.plan.photos.paths[photo].file_name().unwrap_or_default().display().to_string()
    }

    pub fn bad_photos(&self) -> Vec<String> {
        self.photos.iter().filter_map(|photo| photo.error.as_deref().map(without_folders_in)).collect()
    }

    pub fn is_complete(&self) -> bool {
        self.plan.pairs.is_some_and(|planned| self.pairs.len() >= planned)
    }

    pub fn summary(&self) -> String {
        let photos = self.photos.len() - self.bad_photos().len();
        let pairs = self.pairs.len();
        let answers = self.pairs.iter().flat_map(|pair| &pair.answers);
        let leaked = answers.filter(|answer| !answer.leaked_words.is_empty()).count();
        let earlier = if self.plan.rule == Rule::Knockouts { format!(" {EARLIER_FOLDER}") } else { String::new() };
        let partial = if self.is_complete() { "" } else { "Unfinished. " };
        format!(
            "{partial}Photos read: {photos}; pairs tried: {pairs}; answers with a word from the other photo: {leaked} of {}.{earlier}",
            2 * pairs
        )
    }
}
