//! Runs the stages in order, and resumes them.

use super::questions::Material;
use super::record::Record;
use super::stages::Writers;
use super::store::{Connection, PLAN_FILE, Profile, Relations, SYNTH_VERSION, SynthPlan, Synthesis};
use super::{graph, store, training};
use crate::analysis::{DecodingOptions, Session, Settings};
use crate::batch::journal::{
    check_unfinished, check_writable_folder, lock_folder, run_pairs, run_stage, write_entries, write_json,
};
use crate::batch::photos::Photos;
use crate::batch::resuming::{Subjects, check_resumable};
use crate::control::Control;
use crate::error::{Result, fail};
use crate::overwrite::Replace;
use crate::picture::Picture;
use serde_json::{Value, json};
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
    /// Of the training files.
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
        let names = training::FILES.iter().chain(&store::STAGE_FILES).chain([&store::REVIEW_FILE]);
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
    /// All but the photos.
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
        let settings = request.settings.plain().with_length(DecodingOptions::default().max_tokens);
        let text_model = writer.as_deref().unwrap_or(viewer);
        let mut plan = SynthPlan {
            version: SYNTH_VERSION,
            photos: self.photos.clone(),
            model: viewer.info.clone(),
            text_model: text_model.info.clone(),
            model_hashes: [viewer.checkpoint().content_hash()?, text_model.checkpoint().content_hash()?],
            weights: Some([viewer.weights_digest(), text_model.weights_digest()]),
            processing: Some(viewer.checkpoint().processing.clone()),
            template: training::template_name(viewer.checkpoint()).map(String::from),
            settings: settings.clone(),
        };
        let _lock = lock_folder(&request.out)?;
        request.claim(&mut plan, viewer, control)?;
        let mut writers = Writers {
            viewer,
            writer,
            images: &plan.photos.paths,
            settings: settings.clone(),
            control: control.quiet(),
        };
        let report = |stage: &str, done: usize, total: usize| {
            control.report(format!("{stage} {} of {total}", (done + 1).min(total)), done, total)
        };
        let [profiles_file, connections, relations, records] = store::STAGE_FILES.map(|name| request.out.join(name));
        let mut profiles = run_stage(&profiles_file, |done: &[Profile]| {
            report("Stage 1 of 4: profile", done.len(), plan.photos.paths.len());
            if done.len() >= plan.photos.paths.len() {
                return Ok(None);
            }
            check_unfinished(&profiles_file, &connections)?;
            writers.profile(done.len()).map(Some)
        })?;
        // An unreadable image may have been mended since. Its pairs then join those that are done.
        for image in 0..profiles.len() {
            if profiles[image].error.is_some()
                && let mended @ Profile { error: None, .. } = writers.profile(image)?
            {
                profiles[image] = mended;
                write_entries(&profiles_file, &profiles)?;
            }
        }
        let pairs = graph::shortlist(&profiles, control)?;
        let connections = run_pairs(
            &connections,
            pairs.keys().copied(),
            |done: &Connection| done.pair,
            |pair, done| {
                report("Stage 2 of 4: pair", done, pairs.len());
                writers.connect(pair, pairs[&pair], &profiles)
            },
        )?;
        let mut edges: Vec<[usize; 2]> =
            connections.iter().filter(|connection| connection.connected).map(|connection| connection.pair).collect();
        edges.sort_unstable();
        let relations = run_pairs(
            &relations,
            edges.iter().copied(),
            |done: &Relations| done.pair,
            |pair, done| {
                report("Stage 3 of 4: relations", done, edges.len());
                writers.relate(pair)
            },
        )?;
        // Rejected records are replaced.
        let wanted = request
            .count
            .unwrap_or(plan.photos.paths.len())
            .saturating_add(Synthesis::read(&request.out)?.rejected.len());
        run_stage(&records, |done: &[Record]| {
            if done.iter().zip(1..).any(|(record, id)| record.id != id) {
                fail!("{} has lost a line; restore it, or delete the lines after it too", records.display());
            }
            let kept = done.iter().filter(|record| record.dropped.is_none()).count();
            report("Stage 4 of 4: record", kept, wanted);
            let goes_on = kept < wanted && done.len() < wanted.saturating_mul(TRIES_PER_RECORD) && !edges.is_empty();
            if !goes_on {
                return Ok(None);
            }
            let path = graph::path(&edges, settings.options.seed, done.len());
            writers.record(&Material { path: &path, profiles: &profiles, relations: &relations }, done).map(Some)
        })?;
        let synthesis = Synthesis::read(&request.out)?;
        synthesis.write_training_files(request.replace).map(|()| synthesis)
    }
}
