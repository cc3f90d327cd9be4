//! Runs the stages in order, and resumes them.

use super::record::Record;
use super::stages::Writers;
use super::store::{Connection, PLAN_FILE, Plan, Profile, Relations, SYNTH_VERSION, Synthesis};
use super::{graph, store, training};
use crate::analysis::{Session, Settings};
use crate::batch::journal::{Journal, check_resumable, read_versioned, write_json};
use crate::control::Control;
use crate::error::{Context, Result, fail};
use crate::method::Method;
use crate::picture::image_files;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use std::path::PathBuf;

/// Paths that may be tried for each record that is wanted.
const TRIES_PER_RECORD: usize = 6;

#[derive(Debug, Clone, PartialEq)]
pub struct SynthRequest {
    pub folder: PathBuf,
    pub out: PathBuf,
    /// Records to keep. `None` is as many as there are images.
    pub count: Option<usize>,
    pub settings: Settings,
}

/// An unreadable file counts as empty. Its profile names it.
fn hash_contents(images: &[PathBuf], control: &Control) -> Result<String> {
    let mut hasher = blake3::Hasher::new();
    for path in images {
        control.check()?;
        hasher.update(blake3::hash(&std::fs::read(path).unwrap_or_default()).as_bytes());
    }
    Ok(hasher.finalize().to_hex()[..32].to_owned())
}

/// A request whose images have been found and hashed, so that a wrong folder fails before a model is loaded.
pub struct Synthesiser {
    pub request: SynthRequest,
    images: Vec<PathBuf>,
    images_hash: String,
}

impl SynthRequest {
    pub fn prepare(self, control: &Control) -> Result<Synthesiser> {
        let images = self.images()?;
        Ok(Synthesiser { images_hash: hash_contents(&images, control)?, images, request: self })
    }

    fn images(&self) -> Result<Vec<PathBuf>> {
        let images =
            image_files(&self.folder.canonicalize().context(|| format!("cannot read {}", self.folder.display()))?)?;
        if let Some(path) = images.iter().find(|path| path.to_str().is_none()) {
            fail!("the name of {} is not Unicode, which training files cannot hold; rename it", path.display());
        }
        if images.len() < 2 {
            fail!("{} holds one image, and chains need at least two; add more", self.folder.display());
        }
        Ok(images)
    }

    /// Goes on from the stage's saved entries until `next` has no more. It sees the entries so far.
    fn stage<T: Serialize + DeserializeOwned>(
        &self,
        file: &str,
        mut next: impl FnMut(&[T]) -> Result<Option<T>>,
    ) -> Result<Vec<T>> {
        let mut journal = Journal::lock(&self.out.join(file))?;
        let mut entries = Vec::new();
        journal.replay(|entry| {
            entries.push(entry);
            Ok(())
        })?;
        while let Some(entry) = next(&entries)? {
            journal.append(&entry)?;
            entries.push(entry);
        }
        Ok(entries)
    }

    fn claim(&self, plan: &Plan) -> Result<()> {
        let path = self.out.join(PLAN_FILE);
        let identity = |plan: &Plan| json!({"images": plan.images, "images_hash": plan.images_hash, "settings": plan.settings, "models": plan.model_hashes});
        let mut files = training::FILES.iter().chain(&store::STAGE_FILES).map(|name| self.out.join(name));
        if path.exists() {
            check_resumable(&self.out, &identity(&read_versioned(&path, SYNTH_VERSION)?), &identity(plan))?;
        } else if let Some(file) = files.find(|file| file.exists()) {
            fail!("{} exists, and is not from `synth`; choose another folder", file.display());
        }
        write_json(&path, plan)
    }
}

impl Synthesiser {
    /// `writer` takes the text-only stages, if they have a model of their own.
    pub fn run(&self, viewer: &mut Session, writer: Option<&mut Session>, control: &Control) -> Result<Synthesis> {
        let request = &self.request;
        let Settings { seed, temperature, detail, .. } = request.settings;
        let settings = Settings { method: Method::BASELINE, seed, temperature, detail, ..Settings::default() };
        let text_model = writer.as_deref().unwrap_or(viewer);
        let plan = Plan {
            version: SYNTH_VERSION,
            images_hash: self.images_hash.clone(),
            images: self.images.clone(),
            model: viewer.info.clone(),
            text_model: text_model.info.clone(),
            model_hashes: [viewer.checkpoint().content_hash()?, text_model.checkpoint().content_hash()?],
            template: training::template_name(viewer.checkpoint()).map(String::from),
            settings,
        };
        let _lock = Journal::<()>::lock(&request.out.join(".lock"))?;
        request.claim(&plan)?;
        let mut writers = Writers { viewer, writer, images: &plan.images, settings, control: control.quiet() };
        let report = |stage: &str, done: usize, total: usize| {
            control.report(format!("{stage} {} of {total}", (done + 1).min(total)), done, total)
        };
        let [profiles, connections, relations, records] = store::STAGE_FILES;
        let profiles = request.stage(profiles, |done: &[Profile]| {
            report("Stage 1 of 4: profile", done.len(), plan.images.len());
            (done.len() < plan.images.len()).then(|| writers.profile(done.len())).transpose()
        })?;
        let pairs = graph::shortlist(&profiles);
        let connections = request.stage(connections, |done: &[Connection]| {
            report("Stage 2 of 4: pair", done.len(), pairs.len());
            pairs.get(done.len()).map(|&(pair, similarity)| writers.connect(pair, similarity, &profiles)).transpose()
        })?;
        let edges: Vec<[usize; 2]> =
            connections.iter().filter(|connection| connection.connected).map(|connection| connection.pair).collect();
        let relations = request.stage(relations, |done: &[Relations]| {
            report("Stage 3 of 4: relations", done.len(), edges.len());
            edges.get(done.len()).map(|&pair| writers.relate(pair)).transpose()
        })?;
        // Rejected records are replaced.
        let wanted =
            request.count.unwrap_or(plan.images.len()).saturating_add(Synthesis::read(&request.out)?.rejected.len());
        request.stage(records, |done: &[Record]| {
            let kept = done.iter().filter(|record| record.dropped.is_none()).count();
            report("Stage 4 of 4: record", kept, wanted);
            let goes_on = kept < wanted && done.len() < wanted.saturating_mul(TRIES_PER_RECORD) && !edges.is_empty();
            goes_on
                .then(|| writers.record(&graph::path(&edges, settings.seed, done.len()), &profiles, &relations, done))
                .transpose()
        })?;
        let synthesis = Synthesis::read(&request.out)?;
        synthesis.write_training_files().map(|()| synthesis)
    }
}
