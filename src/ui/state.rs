//! What the user has entered, and what is on screen.

use super::files::{Files, Origin, Task};
use super::preferences::Preferences;
use super::shown::Shown;
use super::textures::Thumbnails;
use crate::analysis::{ChainRequest, Exchange, Probe, ProbeRequest, ReplyStart, Request, Settings, Side};
use crate::model::{Detail, Listing, ModelInfo};
use crate::picture::{MAX_PICTURES, Picture};
use crate::service::{Arrived, Listed, Missing, Scheduler, SplitWord};
use crate::store::Run;
use egui::util::undoer::Undoer;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Instant;

/// What Undo restores, with the settings.
#[derive(Clone, Default, PartialEq)]
pub struct Inputs {
    pub pictures: Vec<Picture>,
    pub system: Option<String>,
    pub turns: Vec<Exchange>,
    pub prompt: String,
    pub start: ReplyStart,
    /// The images that the question is about, where the user has overruled the prompt's references.
    pub asked: Option<Vec<usize>>,
    pub watched: Vec<String>,
    /// The methods that have a row beside the selected one.
    pub methods: Vec<Settings>,
    /// The user's own captions, by the picture's digest.
    pub captions: BTreeMap<[u8; 32], String>,
    /// The user's own merged captions, by both digests.
    pub merged: BTreeMap<[[u8; 32]; 2], String>,
}

pub struct Notice {
    pub text: String,
    pub is_problem: bool,
}

pub struct State {
    pub preferences: Preferences,
    pub inputs: Inputs,
    /// The two images of the leakage score, from 0.
    pub pair: [usize; 2],
    history: Undoer<(Inputs, Settings)>,
    /// The model follows the inputs. Run sets this; Cancel, a failure, or a new prompt or image clears it.
    pub live: bool,
    pub service: Scheduler,
    /// When the folder of a running job was last read again.
    pub refreshed: Instant,
    pub chain: Option<ChainRequest>,
    /// A run that was opened rather than computed.
    pub opened: Option<(Run, Origin)>,
    pub shown: Option<Rc<Shown>>,
    /// The request that `shown` was last chosen for; `None` when it must be chosen again.
    pub resolved: Option<Request>,
    /// The selected step; `None` follows the first difference.
    pub step: Option<usize>,
    /// A token of the word that is traced; `None` follows the most telling word.
    pub traced: Option<(Side, usize)>,
    /// Those of the last probe, with what they depend on.
    pub captions: Option<(ProbeRequest, [String; 2])>,
    pub notices: Vec<Notice>,
    pub device: String,
    /// Why that is the CPU, where a GPU was tried.
    pub device_fallback: Option<String>,
    pub models: Vec<Listing>,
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
            service,
            refreshed: Instant::now(),
            chain: None,
            opened: None,
            shown: None,
            resolved: None,
            step: None,
            traced: None,
            captions: None,
            notices: Vec::new(),
            device: String::new(),
            device_fallback: None,
            models: Vec::new(),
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
    }

    /// The probe of two of the images. Settings that cannot change it are left out, so that it is not asked again.
    pub fn probe_request(&self, pair: [usize; 2], lambda: f64) -> Option<ProbeRequest> {
        let pictures = [self.inputs.pictures.get(pair[0])?.clone(), self.inputs.pictures.get(pair[1])?.clone()];
        let written = |text: Option<&String>| text.filter(|text| !text.trim().is_empty()).cloned();
        Some(ProbeRequest {
            captions: [0, 1].map(|image| written(self.inputs.captions.get(&pictures[image].digest))),
            merged: written(self.inputs.merged.get(&[pictures[0].digest, pictures[1].digest])),
            system: self.inputs.system.clone(),
            fixed_order: self.preferences.fixed_order,
            settings: Settings { lambda, ..self.settings().for_scoring() },
            pictures,
        })
    }

    /// The answer to `query` if it has arrived. If not, it is asked for.
    pub fn need<Q: Listed>(&mut self, query: Q) -> Arrived<Q::Answer> {
        self.service.need(query)
    }

    pub fn is_loaded(&self) -> bool {
        self.service.loaded().is_some()
    }

    /// The probe for the current pair and settings, from the model or from the opened run.
    pub fn probe(&mut self) -> Arrived<Probe> {
        self.probe_if(true)
    }

    pub fn probe_if(&mut self, may_ask: bool) -> Arrived<Probe> {
        let request = self.probe_request(self.pair, self.settings().lambda).ok_or(Missing::Waiting)?;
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
        let stored = self.opened.iter().flat_map(|(run, _)| &run.watched).find(|watch| watch.text == text);
        stored.map(|watch| watch.tokens.clone()).filter(|tokens| !tokens.is_empty())
    }

    /// Whether the comparison on screen belongs to the inputs, α aside.
    pub fn is_current(&self) -> bool {
        self.shown.as_ref().is_some_and(|shown| {
            shown.comparison.request.differs_only_in_alpha(&self.request())
                && self.preferences.model.is(&shown.comparison.model)
        })
    }

    /// The α of the plots: the slider's, unless they are out of date anyway.
    pub fn plotted_alpha(&self) -> f64 {
        let stale = self.shown.as_ref().filter(|_| !self.is_current());
        stale.map_or(self.preferences.settings.alpha, |shown| shown.comparison.settings().alpha)
    }

    /// The comparison on screen with its selected step, once it has a step.
    pub fn selection(&self) -> Option<(Rc<Shown>, usize)> {
        let shown = self.shown.clone()?;
        let last = shown.comparison.steps.len().checked_sub(1)?;
        let step = self.step.or(shown.comparison.first_difference()).unwrap_or(0).min(last);
        Some((shown, step))
    }

    pub fn run(&mut self) {
        self.notices.clear();
        self.service.answers.forget_failures();
        match self.request().check() {
            Ok(()) => {
                self.live = true;
                self.service.load();
            }
            Err(error) => self.notify(error.to_string(), true),
        }
    }

    /// After a change that should act at once. It never starts a download: only Run does.
    pub fn resume(&mut self) {
        self.live = (self.is_loaded() || self.service.is_loading()) && self.request().check().is_ok();
    }

    /// A long run goes on unless it is what was running.
    pub fn cancel(&mut self) {
        if self.service.is_loading() || self.service.is_on_long_run() {
            self.stop_background();
        }
        self.live = false;
        self.service.stop_loading();
        self.chain.take_if(|chain| !self.service.answers.has(&chain.clone().into()));
    }

    /// After a change of the prompt or the images, which waits for Run.
    pub fn inputs_changed(&mut self) {
        self.live = false;
        self.step = None;
        self.traced = None;
        self.inputs.asked = None;
        self.inputs.start.tokens.clear();
    }

    pub fn model_changed(&mut self) {
        self.stop_background();
        self.service.set_model(self.preferences.model.clone());
        self.cancel();
        self.inputs.start.tokens.clear();
        self.opened = None;
        self.captions = None;
        self.resolved = None;
        self.files.send(Task::ListModels(self.preferences.model.device));
    }

    /// Continues both answers from `token` at `step`.
    pub fn branch(&mut self, shown: &Shown, step: usize, token: u32) {
        self.checkpoint_history();
        self.inputs.start =
            ReplyStart { tokens: [&shown.comparison.tokens()[..step], &[token]].concat(), text: String::new() };
        self.step = Some(step);
        self.run();
    }

    pub fn add_pictures(&mut self, pictures: Vec<Picture>) {
        self.checkpoint_history();
        let untouched = |(run, origin): &(Run, Origin)| {
            *origin == Origin::Example && run.comparison.request.pictures == self.inputs.pictures
        };
        if !self.is_loaded() && self.opened.as_ref().is_some_and(untouched) {
            self.inputs.pictures.clear();
            self.inputs.turns.clear();
            self.shown = None;
            self.notify("Your images replace the example's. Undo brings those back.", false);
        }
        let total = self.inputs.pictures.len() + pictures.len();
        if total > MAX_PICTURES {
            return self
                .notify(format!("{total} images are over the limit of {MAX_PICTURES}; remove some first"), true);
        }
        self.inputs.pictures.extend(pictures);
        self.inputs_changed();
    }

    /// Takes over the model and the settings of a stored result.
    pub fn adopt(&mut self, model: &ModelInfo, settings: Settings) {
        if !self.preferences.model.is(model) {
            self.preferences.model.name = model.name.clone();
            self.preferences.model.adapter = model.adapter.clone();
            self.model_changed();
        }
        if !self.is_loaded() {
            self.preferences.family_lambda = None;
        }
        self.preferences.settings = settings;
        self.preferences.detail = Some(settings.detail);
    }

    pub fn open_run(&mut self, run: Run, origin: Origin) {
        if !self.inputs.pictures.is_empty() {
            self.checkpoint_history();
        }
        let Request { pictures, system, turns, prompt, start, settings } = run.comparison.request.clone();
        let watched = run.watched.iter().map(|watch| watch.text.clone()).collect();
        // The example leaves the user's saved settings alone.
        if origin != Origin::Example {
            self.adopt(&run.comparison.model, settings);
        }
        let methods = run.others.iter().map(|other| other.settings).collect();
        self.inputs = Inputs {
            pictures,
            system,
            turns,
            prompt,
            start,
            asked: run.asked.clone(),
            watched,
            methods,
            ..Inputs::default()
        };
        if let Some((pair, probe)) = &run.probe {
            let digests = pair.map(|image| self.inputs.pictures[image].digest);
            let written = digests.iter().zip(&probe.captions).filter(|(_, caption)| !caption.drafted);
            self.inputs.captions = written.map(|(digest, caption)| (*digest, caption.text.clone())).collect();
            self.inputs.merged.extend(probe.own_merged().map(|merged| (digests, merged.to_owned())));
            self.pair = *pair;
            self.preferences.fixed_order =
                if origin == Origin::Example { self.preferences.fixed_order } else { probe.fixed_order };
        }
        match &origin {
            Origin::File(path) => self.preferences.remember(path),
            Origin::Recovered => {
                self.notify("The window did not close properly last time. This is the run that it showed.", false)
            }
            Origin::Example => {}
        }
        self.shown = Some(Rc::new(Shown::new(run.comparison.clone())));
        self.chain = None;
        self.opened = Some((run, origin));
        self.live = false;
        self.resolved = None;
        self.step = None;
        self.traced = None;
    }

    pub fn notify(&mut self, text: impl Into<String>, is_problem: bool) {
        let mut text: String = text.into();
        // A message may start with a file's name, which keeps its case.
        if text
            .split(' ')
            .next()
            .is_some_and(|word| !word.is_empty() && word.bytes().all(|letter| letter.is_ascii_lowercase()))
        {
            text[..1].make_ascii_uppercase();
        }
        self.notices.retain(|notice| notice.is_problem && notice.text != text);
        self.notices.push(Notice { text, is_problem });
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
