//! Runs the stages in order, and resumes them.

use super::questions::Material;
use super::record::Record;
use super::stages::Writers;
use super::store::{Connection, PLAN_FILE, Profile, Relations, SYNTH_VERSION, SynthPlan, Synthesis};
use super::{graph, store};
use crate::analysis::{DecodingOptions, Session, Settings};
use crate::batch::journal::{Stage, check_unfinished, check_writable_folder, lock_folder, write_json};
use crate::batch::photos::Photos;
use crate::batch::resuming::{Subjects, check_resumable};
use crate::batch::training_files;
use crate::control::Control;
use crate::error::{Result, fail};
use crate::overwrite::Replace;
use crate::picture::Picture;
use serde_json::{Value, json};
use std::collections::BTreeSet;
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
    /// Which existing training files may be replaced.
    pub replace: Replace,
}

/// A request whose images have been found and hashed, so that a wrong folder fails before a model is loaded.
pub struct Synthesiser {
    pub request: SynthRequest,
    photos: Photos,
}

impl SynthRequest {
    pub fn prepare(self, control: &Control) -> Result<Synthesiser> {
        check_writable_folder(&self.out)?;
        let names = training_files::FILES.iter().chain(&store::STAGE_FILES).chain([&store::REVIEW_FILE]);
        if Synthesis::is_at(&self.out) {
            Synthesis::read(&self.out)?.check_training_files(self.replace)?;
        } else if let Some(file) = names.map(|name| self.out.join(name)).find(|file| file.exists()) {
            fail!("{} exists, and is not from `synth`; choose another folder", file.display());
        }
        Ok(Synthesiser { photos: Photos::in_folder(&self.folder, control)?, request: self })
    }

    /// Starts the folder, or checks that it was started with `plan`, whose photos then take their places of that time.
    fn claim(&self, plan: &mut SynthPlan, viewer: &mut Session, control: &Control) -> Result<()> {
        if Synthesis::is_at(&self.out) {
            let Synthesis { plan: started, profiles, .. } = Synthesis::read(&self.out)?;
            let subjects = Subjects { data: &self.folder, model: &plan.model, other_model: Some(&started.model) };
            check_resumable(&self.out, &started.identity(), &plan.identity(), &subjects)?;
            let used = Vec::from_iter(profiles.into_iter().map(|own| own.error.is_none().then_some(own.embedding)));
            let embed = |picture: &Picture| viewer.embedding(picture, plan.settings.options.detail, control);
            plan.photos = plan.photos.in_places_of(&started.photos, &used, embed, &self.out)?;
        }
        write_json(&self.out.join(PLAN_FILE), plan)
    }
}

impl SynthPlan {
    /// What must be equal to resume, apart from the photos.
    fn identity(&self) -> Value {
        let Self { settings, model, model_hashes: [model_hash, text_model], weights, processing, .. } = self;
        json!({
            "settings": settings,
            "precision": model.precision,
            "thinking_closed": model.thinking_closed || self.text_model.thinking_closed,
            "model_hash": model_hash,
            "text_model": text_model,
            "weights": weights,
            "processing": processing,
        })
    }
}

impl Synthesiser {
    /// `writer` takes the text-only stages, if they have a model of their own.
    pub fn run(&self, viewer: &mut Session, writer: Option<&mut Session>, control: &Control) -> Result<Synthesis> {
        let request = &self.request;
        let text_model = writer.as_deref().unwrap_or(viewer);
        let mut plan = SynthPlan {
            version: SYNTH_VERSION,
            photos: self.photos.clone(),
            model: viewer.info.clone(),
            text_model: text_model.info.clone(),
            model_hashes: [viewer.checkpoint().content_hash()?, text_model.checkpoint().content_hash()?],
            weights: Some([viewer.weights_digest(), text_model.weights_digest()]),
            processing: Some(viewer.checkpoint().processing.clone()),
            template: training_files::template_name(viewer.checkpoint()).map(String::from),
            settings: request.settings.plain().with_length(DecodingOptions::default().max_tokens),
        };
        let _lock = lock_folder(&request.out)?;
        request.claim(&mut plan, viewer, control)?;
        let mut writers = Writers { viewer, writer, plan: &plan, control: control.quiet() };
        let report = |stage: &str, done: usize, total: usize| {
            control.report(format!("{stage} {} of {total}", (done + 1).min(total)), done, total)
        };
        let [profiles_file, connections_file, relations_file, records_file] =
            store::STAGE_FILES.map(|name| request.out.join(name));
        let images = plan.photos.paths.len();
        let mut profiles = Stage::<Profile>::resume(&profiles_file)?;
        report("Stage 1 of 4: profile", profiles.entries.len(), images);
        for image in profiles.entries.len()..images {
            check_unfinished(&profiles_file, &connections_file)?;
            profiles.push(writers.profile(image)?)?;
            report("Stage 1 of 4: profile", profiles.entries.len(), images);
        }
        // An unreadable image may have been mended since. Its pairs then join those that are done.
        for image in 0..profiles.entries.len() {
            if profiles.entries[image].error.is_some()
                && let mended @ Profile { error: None, .. } = writers.profile(image)?
            {
                profiles.entries[image] = mended;
                profiles.rewrite()?;
            }
        }
        let pairs = graph::shortlist(&profiles.entries, control)?;
        let mut connections = Stage::<Connection>::resume(&connections_file)?;
        let saved: BTreeSet<_> = connections.entries.iter().map(|done| done.pair).collect();
        for (&pair, &similarity) in pairs.iter().filter(|(pair, _)| !saved.contains(*pair)) {
            report("Stage 2 of 4: pair", connections.entries.len(), pairs.len());
            connections.push(writers.connect(pair, similarity, &profiles.entries)?)?;
        }
        let connected = connections.entries.iter().filter(|connection| connection.connected);
        let mut edges: Vec<[usize; 2]> = connected.map(|connection| connection.pair).collect();
        edges.sort_unstable();
        let mut relations = Stage::<Relations>::resume(&relations_file)?;
        let saved: BTreeSet<_> = relations.entries.iter().map(|done| done.pair).collect();
        for &pair in edges.iter().filter(|pair| !saved.contains(*pair)) {
            report("Stage 3 of 4: relations", relations.entries.len(), edges.len());
            relations.push(writers.relate(pair)?)?;
        }
        // Rejected records are replaced.
        let wanted = request.count.unwrap_or(images).saturating_add(Synthesis::read(&request.out)?.rejected.len());
        let mut records = Stage::<Record>::resume(&records_file)?;
        if records.entries.iter().zip(1..).any(|(record, id)| record.id != id) {
            fail!("{} has lost a line; restore it, or delete the lines after it too", records_file.display());
        }
        loop {
            let done = &records.entries;
            let kept = done.iter().filter(|record| record.dropped.is_none()).count();
            report("Stage 4 of 4: record", kept, wanted);
            if kept >= wanted || done.len() >= wanted.saturating_mul(TRIES_PER_RECORD) || edges.is_empty() {
                break;
            }
            let path = graph::path(&edges, plan.settings.options.seed, done.len());
            let pictures = writers.open(&path)?;
            let material = Material { path, pictures, profiles: &profiles.entries, relations: &relations.entries };
            records.push(writers.record(&material, done)?)?;
        }
        let synthesis = Synthesis::read(&request.out)?;
        synthesis.write_training_files(request.replace).map(|()| synthesis)
    }
}
