//! What the user has entered, and what is on screen.

use super::files::Files;
use super::inputs::Inputs;
use super::notices::{Notices, Topic};
use super::preferences::Preferences;
use super::sheet::Sheet;
use super::shown::Shown;
use super::tasks::{Dialog, Origin};
use super::textures::Thumbnails;
use crate::analysis::{
    ChainRequest, Changes, Measure, MeasuredPair, PairsRequest, Probe, ProbeRequest, ReplyStart, Request, Settings,
    Subject,
};
use crate::batch::Pace;
use crate::model::{Detail, ModelInfo};
use crate::picture::{MAX_PICTURES, Picture};
use crate::service::{Arrived, Listed, Machine, Missing, RunControls, Scheduler, SplitWord};
use crate::store::{Pin, Run, Selection, Studies, View};
use egui::util::undoer::Undoer;
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

#[derive(Clone, PartialEq)]
pub enum Study {
    Sweep(Subject),
    Controls,
    /// With whether it is of the method.
    Matrix(Measure, bool),
}

/// The study that the model is working on, in whichever tab.
pub struct Errand {
    pub study: Study,
    /// Its total is 0 until the work has begun.
    pub pace: Pace<'static>,
    /// What the controls were started for.
    pub controls: Option<RunControls>,
}

impl Errand {
    /// Such as "Run 3 of 121, about 2 minutes left". `None` until it has begun, and for work of one part.
    pub fn progress(&mut self) -> Option<String> {
        (self.pace.total > 1).then(|| self.pace.text())
    }
}

pub struct State {
    pub preferences: Preferences,
    pub inputs: Inputs,
    /// The two images of the leakage score, from 0.
    pub pair: [usize; 2],
    history: Undoer<(Inputs, Settings)>,
    /// The model follows the inputs. Run sets this; Cancel, a failure, or a new prompt or image clears it.
    pub live: bool,
    /// The user has added images or run, so the model may get ready. Looking at a stored run loads nothing.
    pub expects_run: bool,
    pub service: Scheduler,
    /// When the folder of a running job was last read again.
    pub refreshed: Instant,
    pub chain: Option<ChainRequest>,
    /// A run that was opened rather than computed.
    pub opened: Option<(Run, Origin)>,
    pub shown: Option<Rc<Shown>>,
    /// The request and `live` that `shown` was last chosen for; `None` when it must be chosen again.
    pub resolved: Option<(Request, bool)>,
    pub view: View,
    pub selected: Selection,
    pub pins: Vec<Pin>,
    /// The last probe with its L, which stays on screen while a newer one is computed.
    pub measured: Option<MeasuredPair>,
    pub studies: Studies,
    pub errand: Option<Errand>,
    pub sheet: Sheet,
    /// That of earlier windows, each with its title.
    pub earlier_work: Vec<(PathBuf, String)>,
    /// Those of the last probe, with what they depend on.
    pub captions: Option<(ProbeRequest, [String; 2])>,
    pub notices: Notices,
    /// The one that runs the model, once it has been surveyed.
    pub machine: Option<Arc<Machine>>,
    /// Why a remote one could not be.
    pub machine_failure: Option<String>,
    pub thumbnails: Thumbnails,
    /// Of files that are not among the inputs. `None` while one is being read, or if it cannot be.
    pub previews: HashMap<PathBuf, Option<egui::TextureHandle>>,

    pub files: Files,
}

impl State {
    pub fn new(preferences: Preferences, service: Scheduler, files: Files) -> Self {
        Self {
            preferences,
            inputs: Inputs::default(),
            pair: [0, 1],
            history: Undoer::default(),
            live: false,
            expects_run: false,
            service,
            refreshed: Instant::now(),
            chain: None,
            opened: None,
            shown: None,
            resolved: None,
            view: View::default(),
            selected: Selection::default(),
            pins: Vec::new(),
            measured: None,
            studies: Studies::default(),
            errand: None,
            sheet: Sheet::default(),
            earlier_work: Vec::new(),
            captions: None,
            notices: Notices::default(),
            machine: None,
            machine_failure: None,
            thumbnails: Thumbnails::default(),
            previews: HashMap::new(),
            files,
        }
    }

    pub fn settings(&self) -> Settings {
        let mut settings = self.preferences.settings;
        settings.detail =
            self.preferences.detail.unwrap_or(self.service.loaded().map_or(Detail::Low, |model| model.defaults.detail));
        settings.target = Some(settings.target.unwrap_or(1).clamp(1, self.inputs.pictures.len().max(1)));
        settings.effective()
    }

    pub fn request(&self) -> Request {
        let Inputs { pictures, system, turns, prompt, start, .. } = &self.inputs;
        Request {
            pictures: pictures.clone(),
            system: system.clone(),
            turns: turns.clone(),
            prompt: prompt.clone(),
            start: start.clone(),
            settings: self.settings(),
        }
        .with_markers_numbered()
    }

    pub fn pairs_request(&self) -> PairsRequest {
        PairsRequest {
            pictures: self.inputs.pictures.clone(),
            system: self.inputs.system.clone(),
            captions: self.inputs.captions_of(&self.inputs.pictures),
            fixed_order: self.preferences.fixed_order,
            settings: self.settings(),
        }
    }

    pub fn probe_request(&self, pair: [usize; 2]) -> Option<ProbeRequest> {
        self.pairs_request().probe(pair)
    }

    /// Of the chosen model, as far as that is known.
    pub fn model_info(&self) -> ModelInfo {
        let spec = &self.preferences.model;
        let stored = self.opened.as_ref().map(|(run, _)| &run.comparison.model).filter(|model| spec.is(model));
        let unloaded = || ModelInfo {
            name: spec.name.clone(),
            revision: None,
            device: self.device(),
            precision: spec.precision,
            adapter: spec.adapter.clone(),
            thinking_closed: false,
        };
        self.service.loaded().map(|model| &model.info).or(stored).cloned().unwrap_or_else(unloaded)
    }

    /// The answer to `query` if it has arrived. If not, it is asked for.
    pub fn need<Q: Listed>(&mut self, query: Q) -> Arrived<Q::Answer> {
        self.service.need(query)
    }

    pub fn is_loaded(&self) -> bool {
        self.service.loaded().is_some()
    }

    /// The probe for the current pair and settings, from the model or from the opened run.
    pub fn probe_if(&mut self, may_ask: bool) -> Arrived<Probe> {
        let request = self.probe_request(self.pair).ok_or(Missing::Waiting)?;
        let stored = self.opened.as_ref().and_then(|(run, _)| {
            let (pair, probe) = run.probe.as_ref()?;
            let same_pictures = pair.map(|image| run.comparison.request.pictures[image].clone()) == request.pictures;
            (same_pictures && probe.answers(&request) && self.preferences.model.is(&run.comparison.model))
                .then(|| probe.clone())
        });
        match if may_ask { self.need(request) } else { self.service.peek(request) } {
            Err(Missing::Waiting) => stored.ok_or(Missing::Waiting),
            arrived => arrived,
        }
    }

    /// A watched word's tokens, from the model or from the opened run.
    pub fn word_tokens(&mut self, text: &str) -> Option<Vec<u32>> {
        if let Ok(tokens) = self.need(SplitWord(text.to_owned())) {
            return Some(tokens.to_vec());
        }
        let opened = self.opened.iter().filter(|(run, _)| self.preferences.model.is(&run.comparison.model));
        let stored = opened.flat_map(|(run, _)| &run.watched).find(|watch| watch.text == text);
        stored.map(|watch| watch.tokens.clone()).filter(|tokens| !tokens.is_empty())
    }

    /// Whether the comparison on screen belongs to the inputs, α aside.
    pub fn is_current(&self) -> bool {
        self.shown.as_ref().is_some_and(|shown| {
            shown.comparison.request.differs_only_in_alpha(&self.request())
                && self.preferences.model.is(&shown.comparison.model)
        })
    }

    /// Why the comparison on screen is out of date.
    pub fn changes(&self) -> Changes {
        self.shown.as_ref().map_or(Changes::default(), |shown| {
            Changes::of_model(&shown.comparison.model, &self.preferences.model)
                .request(&shown.comparison.request, &self.request())
        })
    }

    /// The α of the plots: the slider's, unless they are out of date anyway.
    pub fn plotted_alpha(&self) -> f64 {
        let stale = self.shown.as_ref().filter(|_| !self.is_current());
        stale.map_or(self.preferences.settings.alpha, |shown| shown.comparison.settings().alpha)
    }

    /// The comparison on screen with its selected step, once it has a step.
    pub fn selection(&self) -> Option<(Rc<Shown>, usize)> {
        let shown = self.shown.clone().filter(|shown| !shown.comparison.steps.is_empty())?;
        let step = shown.comparison.step_near(self.selected.step);
        Some((shown, step))
    }

    pub fn run(&mut self) {
        self.notices.clear();
        self.service.answers.forget_failures();
        match self.request().check() {
            Ok(()) => {
                self.live = true;
                self.expects_run = true;
                self.service.load();
            }
            Err(error) => self.notices.warn(Topic::Inputs, error),
        }
    }

    /// After a change that should act at once. It never starts a download or a link: only Run does.
    pub fn resume(&mut self) {
        let has_model = self.service.is_ready() || self.service.is_loading();
        self.live = has_model && self.service.is_asked_for() && self.request().check().is_ok();
    }

    /// A long run goes on unless it is what was running.
    pub fn cancel(&mut self) {
        if self.service.is_loading() || self.service.is_on_long_run() {
            self.stop_background();
        }
        self.live = false;
        self.errand = None;
        self.service.stop_loading();
        self.chain.take_if(|chain| !self.service.answers.has(&chain.clone().into()));
    }

    /// After a change of the prompt or the images, which waits for Run.
    pub fn inputs_changed(&mut self) {
        self.live = false;
        self.selected.step = None;
        self.selected.traced = None;
        self.selected.rival = None;
        self.inputs.asked = None;
        self.inputs.start.tokens.clear();
        if std::mem::take(&mut self.inputs.borrows_start) {
            self.inputs.start.text.clear();
        }
    }

    pub fn model_changed(&mut self) {
        self.keep_results_of_last_model();
        self.notices.mended(Topic::Model);
        self.stop_background();
        self.service.set_model(self.preferences.model.clone());
        self.cancel();
        self.inputs.start.tokens.clear();
        self.captions = None;
        self.resolved = None;
        self.survey_this_machine();
    }

    /// They stay on screen, and can be saved, although the model's answers are forgotten.
    fn keep_results_of_last_model(&mut self) {
        if self.is_loaded() {
            let new = std::mem::replace(&mut self.preferences.model, self.service.spec().clone());
            self.opened = self.current_run().map(|run| (run, Origin::Workspace));
            self.preferences.model = new;
        }
    }

    /// Continues both answers from `token` at `step`.
    pub fn branch(&mut self, shown: &Shown, step: usize, token: u32) {
        self.checkpoint_history();
        self.inputs.start =
            ReplyStart { tokens: [&shown.comparison.tokens()[..step], &[token]].concat(), text: String::new() };
        self.selected.step = Some(step);
        self.run();
    }

    pub fn add_pictures(&mut self, pictures: Vec<Picture>) {
        self.checkpoint_history();
        if self.is_untouched_example() {
            self.inputs.pictures.clear();
            self.inputs.turns.clear();
            self.shown = None;
            self.notices.tell("Your images replace the example's. Undo brings those back.");
        }
        let total = self.inputs.pictures.len() + pictures.len();
        if total > MAX_PICTURES {
            return self.notices.warn(
                Topic::Opening,
                format!("{total} images are over the limit of {MAX_PICTURES}; remove some first"),
            );
        }
        pictures
            .iter()
            .filter_map(|picture| picture.path.as_ref())
            .for_each(|path| self.preferences.remember_folder_of(path));
        self.inputs.pictures.extend(pictures);
        self.expects_run = true;
        self.inputs_changed();
    }

    /// It starts in the folder that was last used.
    pub fn ask(&self, dialog: Dialog) {
        let folder = match dialog {
            Dialog::Save(_) => self.preferences.folder_to_write_in(),
            _ => self.preferences.folder.clone(),
        };
        self.files.ask(dialog, folder);
    }

    fn snapshot(&self) -> (Inputs, Settings) {
        (self.inputs.clone(), self.preferences.settings)
    }

    pub fn checkpoint_history(&mut self) {
        self.history.add_undo(&self.snapshot());
    }

    /// Edits become one undo step once they pause.
    pub fn feed_history(&mut self, seconds: f64) {
        if self.files.unfinished == 0 {
            self.history.feed_state(seconds, &self.snapshot());
        }
    }

    pub fn can_undo(&self, redo: bool) -> bool {
        if redo { self.history.has_redo(&self.snapshot()) } else { self.history.has_undo(&self.snapshot()) }
    }

    pub fn undo(&mut self, redo: bool) {
        let now = self.snapshot();
        if let Some((inputs, settings)) = if redo { self.history.redo(&now) } else { self.history.undo(&now) } {
            self.inputs = inputs.clone();
            self.preferences.settings = *settings;
            self.resume();
        }
    }
}
