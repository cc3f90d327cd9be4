//! The `.leakscope` file: a zip archive that opens without the model or the original images. See docs/files.md.

use super::manifest::{Manifest, RUN_FILE_VERSION, StoredImage, StoredStep, damaged};
use super::run::Run;
use crate::analysis::{Chain, Comparison, Request, Side, Step};
use crate::error::{Context, Result, fail};
use crate::method::{Recipe, StepLogits};
use crate::overwrite::FileKind;
use crate::picture::{MAX_PICTURES, Picture};
use crate::system::{read_file, write_atomically};
use std::collections::BTreeSet;
use std::io::{Cursor, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub const EXTENSION: &str = "leakscope";
const MAX_BYTES: u64 = 2_000_000_000;
const MANIFEST: &str = "run.json";
const LOGITS: &str = "logits.f32";

const RUN_FILE: FileKind = FileKind { name: "a run file", recognises: starts_like_a_run_file };

/// A zip archive names each entry before its contents, so even a file that was cut off is recognised.
fn starts_like_a_run_file(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04") && start.get(30..).is_some_and(|name| name.starts_with(MANIFEST.as_bytes()))
}

fn image_entry(index: usize) -> String {
    format!("images/{}", index + 1)
}

impl Run {
    pub fn is_run_file(path: &Path) -> bool {
        path.extension().is_some_and(|end| end.eq_ignore_ascii_case(EXTENSION))
    }

    /// For a check before the work whose result is to be saved.
    pub fn check_destination(path: &Path) -> Result<()> {
        RUN_FILE.check_replaceable(path)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        Self::check_destination(path)?;
        write_atomically(path, &self.to_bytes().context(|| format!("cannot save {}", path.display()))?)
    }

    pub fn open(path: &Path) -> Result<Self> {
        if path.metadata().is_ok_and(|file| file.len() > MAX_BYTES) {
            fail!("{} is over the limit of 2 GB for a run file; save it again with smaller images", path.display());
        }
        Self::from_bytes(&read_file(path)?).context(|| format!("cannot open {}", path.display()))
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let Comparison { request, steps, baseline, .. } = &self.comparison;
        let watched: Vec<u32> = self.watched.iter().flat_map(|watch| watch.tokens.clone()).collect();
        let mut used: BTreeSet<u32> = baseline.iter().chain(&watched).copied().collect();
        let mut values = Vec::new();
        let mut stored = Vec::new();
        for Step { token, logits } in steps {
            let ids = logits.tokens_to_keep(request.settings.alpha, &[&watched[..], &[*token]].concat());
            for row in logits.rows() {
                values.extend(
                    ids.iter().filter_map(|&id| logits.column(id)).flat_map(|column| row[column].to_le_bytes()),
                );
            }
            used.extend(&ids);
            stored.push(StoredStep { token: *token, ids, log_totals: logits.log_totals().to_vec() });
        }
        let mut traces: Vec<_> = Side::BOTH.into_iter().filter_map(|side| self.trace(side)).map(Arc::new).collect();
        traces.dedup();
        let image = |picture: &Picture| StoredImage {
            name: picture.name.clone(),
            path: picture.path.as_ref().and_then(|path| Some(path.to_str()?.to_owned())),
        };
        let manifest = Manifest {
            version: RUN_FILE_VERSION,
            model: self.comparison.model.clone(),
            images: request.pictures.iter().map(image).collect(),
            system: request.system.clone(),
            turns: request.turns.clone(),
            prompt: request.prompt.clone(),
            start: request.start.clone(),
            settings: request.settings,
            recipe: self.comparison.recipe.clone(),
            prompt_ids: self.comparison.prompt_ids.to_vec(),
            baseline: baseline.clone(),
            steps: stored,
            forced: self.comparison.forced,
            finished: self.comparison.finished,
            seconds: self.comparison.seconds,
            vocabulary: self.comparison.vocabulary.subset(&used),
            probe: self.probe.clone(),
            watched: self.watched.clone(),
            chain: self.chain.clone(),
            leaks: self.leaks.clone(),
            traces,
            asked: self.asked.clone(),
            others: self.others.clone(),
        };
        let manifest = serde_json::to_vec(&manifest).context(|| "cannot encode the run")?;
        let images = request.pictures.iter().enumerate().map(|(index, picture)| (image_entry(index), &picture.file));
        let entries: Vec<_> =
            [(MANIFEST.to_owned(), &manifest), (LOGITS.to_owned(), &values)].into_iter().chain(images).collect();
        if entries.iter().map(|(name, bytes)| (bytes.len() + 2 * name.len() + 200) as u64).sum::<u64>() > MAX_BYTES {
            fail!("it would be over the limit of 2 GB for a run file; use smaller images");
        }
        let write = || -> zip::result::ZipResult<Vec<u8>> {
            let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
            for (name, bytes) in entries {
                archive.start_file(
                    name,
                    zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored),
                )?;
                archive.write_all(bytes)?;
            }
            Ok(archive.finish()?.into_inner())
        };
        write().context(|| "cannot write the archive")
    }

    pub fn from_bytes(file: &[u8]) -> Result<Self> {
        let mut archive = zip::ZipArchive::new(Cursor::new(file)).map_err(damaged)?;
        let mut budget = MAX_BYTES;
        let mut entry = |name: &str| -> Result<Vec<u8>> {
            let entry = archive.by_name(name).map_err(damaged)?;
            let mut bytes = Vec::new();
            let size = entry.size();
            budget = budget.checked_sub(size).ok_or_else(|| damaged("it unpacks to more than the limit of 2 GB"))?;
            entry.take(size + 1).read_to_end(&mut bytes).map_err(damaged)?;
            Ok(bytes)
        };
        let manifest = Manifest::read(&entry(MANIFEST)?)?;
        let count = manifest.images.len();
        let probe_fits = manifest
            .probe
            .as_ref()
            .is_none_or(|(pair, probe)| pair.iter().all(|&image| image < count) && probe.is_well_formed());
        let chain_fits = manifest.chain.iter().flat_map(|chain| &chain.steps).all(|step| step.fits(count));
        let of_others = manifest.others.iter().filter_map(|other| Some(&other.answer.as_ref()?.trace));
        let traces_fit =
            manifest.traces.iter().map(Arc::as_ref).chain(of_others).all(|trace| trace.is_well_formed(count));
        let asked_fit = manifest
            .asked
            .iter()
            .all(|asked| asked.is_sorted_by(|a, b| a < b) && asked.iter().all(|&image| image < count));
        let all_fit = probe_fits && chain_fits && traces_fit && asked_fit;
        if !(1..=MAX_PICTURES).contains(&count) || !all_fit || !manifest.recipe.is_well_formed(count) {
            return Err(damaged("its images do not fit its results"));
        }
        manifest.settings.check(count).map_err(damaged)?;
        manifest.others.iter().try_for_each(|other| other.settings.check(count)).map_err(damaged)?;
        let steps = read_steps(manifest.steps, &entry(LOGITS)?, &manifest.recipe)?;
        let images = manifest.images.into_iter().enumerate();
        let pictures = images.map(|(index, image)| {
            Picture::from_bytes(&image.name, image.path.map(PathBuf::from), entry(&image_entry(index))?)
        });
        let comparison = Comparison {
            request: Request {
                pictures: pictures.collect::<Result<_>>()?,
                system: manifest.system,
                turns: manifest.turns,
                prompt: manifest.prompt,
                start: manifest.start,
                settings: manifest.settings,
            },
            recipe: manifest.recipe,
            model: manifest.model,
            vocabulary: Arc::new(manifest.vocabulary),
            prompt_ids: manifest.prompt_ids.into(),
            baseline: manifest.baseline,
            steps,
            forced: manifest.forced,
            finished: manifest.finished,
            seconds: manifest.seconds,
        };
        let Manifest { probe, leaks, traces, others, asked, watched, chain, .. } = manifest;
        let chain = chain.map(|chain| Chain { images: count, ..Arc::unwrap_or_clone(chain) }.into());
        Ok(Self { comparison, probe, leaks, traces, others, asked, watched, chain })
    }
}

fn read_steps(stored: Vec<StoredStep>, logits: &[u8], recipe: &Arc<Recipe>) -> Result<Vec<Step>> {
    let passes = recipe.terms.len();
    let mut values = logits.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
    let expected: usize = stored.iter().map(|step| step.ids.len() * passes).sum();
    let is_sound = |step: &StoredStep| {
        step.log_totals.len() == passes && step.ids.is_sorted_by(|a, b| a < b) && step.ids.contains(&step.token)
    };
    if stored.is_empty()
        || values.len() != expected
        || !stored.iter().all(is_sound)
        || !values.clone().all(|value| value.abs() < 1e30)
    {
        return Err(damaged("its logits do not fit its steps"));
    }
    let step = |StoredStep { token, ids, log_totals }| {
        let rows = (0..passes).map(|_| values.by_ref().take(ids.len()).collect()).collect();
        Step { token, logits: Arc::new(StepLogits::from_parts(recipe.clone(), Some(ids), rows, log_totals)) }
    };
    Ok(stored.into_iter().map(step).collect())
}
