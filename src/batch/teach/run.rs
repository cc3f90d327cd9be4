//! Writes the lessons and trains on them. Both resume.

use super::examples::EncodedPhoto;
use super::lessons::{Lesson, Syllabus, written_reply};
use super::notes::Notes;
use super::plan::{LESSONS_FOLDER, TeachPlan};
use super::request::Teacher;
use crate::analysis::Session;
use crate::batch::Pace;
use crate::batch::synth::Synthesis;
use crate::batch::training_files::{TrainingFiles, template_name};
use crate::control::Control;
use crate::error::{Context, Error, Result};
use crate::model::Checkpoint;
use crate::picture::Picture;
use crate::system::{counted, create_folder};
use crate::training::{Trainer, learning_rate};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::PathBuf;
use std::time::{Duration, Instant};

const STATE_FILE: &str = "state.safetensors";
const SAVE_INTERVAL: Duration = Duration::from_secs(30);
/// The first steps, whose tokens stand for all.
const SAMPLE_STEPS: usize = 8;
/// The loss that is shown is the mean of so many steps.
const SHOWN_STEPS: usize = 25;

impl Teacher {
    /// Every photo that a lesson may show, and the chains as lessons.
    fn with_chains(&self, plan: &TeachPlan, checkpoint: &Checkpoint) -> Result<(Vec<PathBuf>, Vec<Lesson>)> {
        let mut paths = plan.photos.paths.clone();
        let mut chains = Vec::new();
        for dialogue in self.chains.iter().flat_map(Synthesis::dialogues) {
            let mut photos = Vec::new();
            for &image in &dialogue.images {
                let known = paths.iter().position(|own| own == image);
                photos.push(known.unwrap_or(paths.len()));
                paths.extend(known.is_none().then(|| image.to_owned()));
            }
            chains.push(Lesson::written(
                photos,
                dialogue.question,
                written_reply(checkpoint, &[(dialogue.reply, None)])?,
            ));
        }
        Ok((paths, chains))
    }

    pub fn take_notes(&self, plan: &TeachPlan, session: &mut Session, control: &Control) -> Result<Notes> {
        Notes::take(session, plan, &self.request.work_folder(), control)
    }

    /// Writes the lessons for other trainers, and says how many there are.
    pub fn export(&self, plan: &TeachPlan, notes: &Notes, checkpoint: &Checkpoint, control: &Control) -> Result<usize> {
        let (paths, chains) = self.with_chains(plan, checkpoint)?;
        let syllabus = Syllabus::new(plan, notes, checkpoint, chains)?;
        let mut dialogues = Vec::new();
        for step in 0..plan.steps {
            control.check()?;
            for lesson in syllabus.lessons(step)? {
                dialogues.extend(lesson.dialogue(dialogues.len() + 1, &paths, checkpoint));
            }
        }
        let folder = self.request.work_folder().join(LESSONS_FOLDER);
        create_folder(&folder)?;
        let (model, template) = (&plan.model, template_name(checkpoint));
        let (name, learning_rate) = ("leakscope_lessons", "1.0e-4");
        let files =
            TrainingFiles { folder: &folder, name, model, template, detail: plan.detail, learning_rate, dialogues };
        let source = json!({"written_by": "model", "model": model.name, "revision": model.revision, "seed": plan.seed});
        files.write(&source, self.request.replace).map(|()| files.dialogues.len())
    }

    /// Takes the steps that are left, and writes the adapter.
    pub fn train(&self, plan: &TeachPlan, notes: &Notes, session: &mut Session, control: &Control) -> Result<()> {
        let (paths, chains) = self.with_chains(plan, session.checkpoint())?;
        let mut encoded = BTreeMap::new();
        let of_chains = chains.iter().flat_map(|chain| chain.photos.clone());
        for photo in BTreeSet::from_iter(notes.readable_photos().into_iter().chain(of_chains)) {
            control.report(format!("Reading {}", counted(paths.len(), "photo")), encoded.len(), paths.len());
            encoded.insert(photo, EncodedPhoto::new(session, &Picture::reopen(&paths[photo])?, plan.detail, control)?);
        }
        session.engine.clear_memory();
        let checkpoint = session.checkpoint();
        let syllabus = Syllabus::new(plan, notes, checkpoint, chains)?;
        let example = |lesson: Lesson| {
            let photos = Vec::from_iter(lesson.photos.iter().map(|photo| &encoded[photo]));
            lesson.example(&photos, checkpoint, plan.detail)
        };
        let examples = |step: usize| syllabus.lessons(step)?.into_iter().map(example).collect::<Result<Vec<_>>>();
        control.report("Preparing the training", 0, 1);
        let samples = (0..SAMPLE_STEPS).map(examples).collect::<Result<Vec<_>>>()?;
        let mut trainer = Trainer::new(&session.engine.model, plan.seed, &samples, control)?;
        let state = self.request.work_folder().join(STATE_FILE);
        if state.exists() {
            trainer.restore(&state)?;
        }
        let mut pace = Pace { stage: "Training step", done: trainer.steps_done, total: plan.steps, since: None };
        let (mut saved_at, mut losses) = (Instant::now(), VecDeque::new());
        for step in trainer.steps_done..plan.steps {
            let examples = examples(step)?;
            let loss = (!losses.is_empty()).then(|| losses.iter().sum::<f32>() / losses.len() as f32);
            let remark = loss.map_or(String::new(), |loss| format!(". Loss {loss:.3}"));
            let rate = learning_rate(step, plan.steps);
            match pace.next_row_with(&remark, control).and_then(|()| trainer.step(&examples, rate, control)) {
                Ok(own) => losses.push_front(own.reply),
                Err(Error::Cancelled) => return trainer.save(&state).and(Err(Error::Cancelled)),
                Err(error) => return Err(error),
            }
            losses.truncate(SHOWN_STEPS);
            if saved_at.elapsed() > SAVE_INTERVAL {
                trainer.save(&state)?;
                saved_at = Instant::now();
            }
        }
        trainer.write_adapter(checkpoint, &plan.model, &self.request.out)?;
        if state.exists() {
            std::fs::remove_file(&state).context(|| format!("cannot remove {}", state.display()))?;
        }
        Ok(())
    }
}
