//! Reads each photo, tries the pairs, and resumes both.

use super::pairs::candidates;
use super::store::{Candidate, PAIRS_FILE, PHOTOS_FILE, PLAN_FILE, Photo, SCAN_VERSION, Scan, ScanPlan, ScannedPair};
use crate::analysis::{DecodingOptions, LeakRequest, Request, Rule, Session, Settings, Wording};
use crate::batch::journal::{
    Stage, check_owned, check_unfinished, lock_folder, read_entries, read_versioned, write_json,
};
use crate::batch::pace::Pace;
use crate::batch::photos::Photos;
use crate::batch::resuming::{Subjects, check_resumable};
use crate::control::Control;
use crate::error::{Error, Result, fail};
use crate::method::{Method, MethodSpec};
use crate::picture::Picture;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// A description names its subject well within this.
const ANSWER_TOKENS: usize = 32;

#[derive(Debug, Clone, PartialEq)]
pub struct ScanRequest {
    pub folder: PathBuf,
    pub out: PathBuf,
    /// The most pairs to try. `None` is all that the photos propose, which is at most two each.
    pub pairs: Option<usize>,
    pub system: Option<String>,
}

/// A request whose photos have been found and hashed, so that a wrong folder fails before a model is loaded.
pub struct Scanner {
    request: ScanRequest,
    photos: Photos,
}

impl ScanRequest {
    pub fn prepare(self, control: &Control) -> Result<Scanner> {
        check_owned(&self.out, PLAN_FILE, &[PHOTOS_FILE, PAIRS_FILE])?;
        Ok(Scanner { photos: Photos::in_folder(&self.folder, control)?, request: self })
    }
}

impl ScanPlan {
    /// The settings of the baseline's answers.
    pub fn settings(&self) -> Settings {
        let options = DecodingOptions { max_tokens: ANSWER_TOKENS, detail: self.detail, ..DecodingOptions::default() };
        Settings { spec: MethodSpec::of(Method::Baseline), options }
    }

    /// What must be equal to resume, apart from the photos.
    fn identity(&self) -> Value {
        let Self { model_hash, weights, processing, detail, system, .. } = self;
        json!({"model_hash": model_hash, "weights": weights, "precision": self.model.precision, "processing": processing, "detail": detail, "system": system})
    }
}

impl Scanner {
    /// Of `settings`, only the detail counts.
    pub fn run(&self, session: &mut Session, settings: &Settings, control: &Control) -> Result<Scan> {
        let out = &self.request.out;
        let mut plan = ScanPlan {
            version: SCAN_VERSION,
            photos: self.photos.clone(),
            model: session.info.clone(),
            model_hash: session.checkpoint().content_hash()?,
            weights: Some(session.weights_digest()),
            processing: session.checkpoint().processing.clone(),
            detail: settings.options.detail,
            system: self.request.system.clone(),
            pairs: None,
            rule: Rule::Copies,
        };
        let _lock = lock_folder(out)?;
        if Scan::is_at(out) {
            let started: ScanPlan = read_versioned(&out.join(PLAN_FILE), SCAN_VERSION)?;
            let subjects =
                Subjects { data: &self.request.folder, model: &plan.model, other_model: Some(&started.model) };
            check_resumable(out, &started.identity(), &plan.identity(), &subjects)?;
            plan.rule = started.rule;
            let read: Vec<Photo> = read_entries(&out.join(PHOTOS_FILE))?;
            let used = Vec::from_iter(read.into_iter().map(|photo| photo.error.is_none().then_some(photo.embedding)));
            let embed = |picture: &Picture| session.embedding(picture, settings.options.detail, control);
            plan.photos = self.photos.in_places_of(&started.photos, &used, embed, out)?;
        }
        write_json(&out.join(PLAN_FILE), &plan)?;
        let quiet = control.quiet();
        let mut photos = Stage::<Photo>::resume(&out.join(PHOTOS_FILE))?;
        let mut pace = Pace { stage: "Photo", done: photos.entries.len(), total: plan.photos.paths.len(), since: None };
        for path in plan.photos.paths.iter().skip(photos.entries.len()) {
            check_unfinished(&out.join(PHOTOS_FILE), &out.join(PAIRS_FILE))?;
            pace.next_row(control)?;
            photos.push(session.with_empty_caches(|session| read_photo(session, path, &plan, &quiet))?)?;
        }
        // An unreadable photo may have been mended since.
        let mut is_mended = false;
        for (photo, path) in photos.entries.iter_mut().zip(&plan.photos.paths) {
            if photo.error.is_some() {
                *photo = session.with_empty_caches(|session| read_photo(session, path, &plan, &quiet))?;
                is_mended |= photo.error.is_none();
            }
        }
        if is_mended {
            // The pairs come first, so that after a kill between the two the photo is still to be mended.
            self.renew_pairs(&photos.entries)?;
            photos.rewrite()?;
        }
        let photos = photos.entries;
        let mut pairs = candidates(&photos);
        if pairs.is_empty() {
            let causes: String =
                photos.iter().filter_map(|photo| photo.error.as_ref()).map(|cause| format!("\n{cause}")).collect();
            fail!(
                "{} has no two photos that can be read and that differ; add some, and choose another --out folder{causes}",
                self.request.folder.display()
            );
        }
        pairs.truncate(self.request.pairs.unwrap_or(usize::MAX));
        plan.pairs = Some(pairs.len());
        write_json(&out.join(PLAN_FILE), &plan)?;
        let mut scanned = Stage::<ScannedPair>::resume(&out.join(PAIRS_FILE))?;
        let saved: BTreeSet<_> = scanned.entries.iter().map(|pair| pair.candidate.photos).collect();
        let mut pace = Pace { stage: "Pair", done: scanned.entries.len(), total: pairs.len(), since: None };
        for pair in pairs.into_iter().filter(|pair| !saved.contains(&pair.photos)) {
            pace.next_row(control)?;
            scanned.push(session.with_empty_caches(|session| try_pair(session, pair, &photos, &plan, &quiet))?)?;
        }
        Scan::read(out)
    }

    /// Chooses the pairs anew, since one more photo moves every similarity. Scanned pairs stay if they are among them.
    fn renew_pairs(&self, photos: &[Photo]) -> Result<()> {
        let mut scanned = Stage::<ScannedPair>::resume(&self.request.out.join(PAIRS_FILE))?;
        let most = self.request.pairs.map_or(usize::MAX, |wanted| wanted.max(scanned.entries.len()));
        let chosen: BTreeMap<_, _> =
            candidates(photos).into_iter().take(most).map(|pair| (pair.photos, pair)).collect();
        let renewed = |old: ScannedPair| Some(ScannedPair { candidate: *chosen.get(&old.candidate.photos)?, ..old });
        scanned.entries = scanned.entries.into_iter().filter_map(renewed).collect();
        scanned.rewrite()
    }
}

fn read_photo(session: &mut Session, path: &Path, plan: &ScanPlan, control: &Control) -> Result<Photo> {
    let picture = match Picture::open(path) {
        Err(Error::Failed(cause)) => return Ok(Photo { error: Some(cause), ..Photo::default() }),
        picture => picture?,
    };
    Ok(Photo {
        caption: session.draft_caption(&picture, &plan.settings(), control)?,
        embedding: session.embedding(&picture, plan.detail, control)?,
        error: None,
    })
}

fn try_pair(
    session: &mut Session,
    candidate: Candidate,
    photos: &[Photo],
    plan: &ScanPlan,
    control: &Control,
) -> Result<ScannedPair> {
    let [first, second] = candidate.photos;
    let pictures = [Picture::reopen(&plan.photos.paths[first])?, Picture::reopen(&plan.photos.paths[second])?];
    let wording = Wording::default();
    let mut answer = |place: usize| -> Result<_> {
        let request = Request::describing(place, &pictures, plan.system.clone(), &wording, plan.settings());
        let mut answer = session.describe(&request, control)?;
        session.mark_leaks(&mut answer, &request, plan.rule, control)?;
        Ok(answer)
    };
    let answers = [answer(0)?, answer(1)?];
    let captions = candidate.photos.map(|photo| photos[photo].caption.clone());
    let request = LeakRequest::new(pictures, plan.system.clone(), captions, plan.settings());
    Ok(ScannedPair { candidate, leak: session.leak_at_one_alpha(&request, &wording, control)?, answers })
}
