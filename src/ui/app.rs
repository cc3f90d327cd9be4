//! One frame of the window, from input to the next job.

use super::files::{Dialog, Event, Files, Task, typed_paths};
use super::preferences::Preferences;
use super::state::State;
use super::views;
use super::views::Views;
use crate::analysis::{Chain, Comparison, Leaks, Request, Settings};
use crate::compute::DeviceChoice;
use crate::engine::CacheLimits;
use crate::service::Scheduler;
use crate::store::{EXTENSION, Run};
use egui::{Context, Key, Modifiers};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};
use strum::VariantArray;

/// Settings and the recovery file are written at most this often.
const SAVE_INTERVAL: Duration = Duration::from_secs(1);
/// Drawing competes with the model for the cores, so progress is drawn at a modest rate.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(50);

pub struct Startup {
    pub paths: Vec<PathBuf>,
    pub model: Option<String>,
    pub adapter: Option<String>,
    pub device: Option<DeviceChoice>,
    /// Where settings and the recovery file live. `None` keeps nothing.
    pub config_folder: Option<PathBuf>,
    pub limits: CacheLimits,
}

/// Enough of a run to tell whether the recovery file holds it.
#[derive(PartialEq)]
struct Autosaved {
    request: Request,
    has_probe: bool,
    leaks: Leaks,
    traced_parts: usize,
    /// With whether each has its answer, and its L.
    others: Vec<(Settings, bool, bool)>,
    asked: Option<Vec<usize>>,
    chain: Option<Arc<Chain>>,
    watched: Vec<String>,
}

pub struct App {
    state: State,
    views: Views,
    saved_preferences: Preferences,
    autosaved: Option<Autosaved>,
    last_save: Instant,
}

impl App {
    pub fn new(context: &Context, startup: Startup) -> Self {
        views::install_style(context);
        let loaded = startup.config_folder.as_deref().map_or(Ok(Preferences::default()), Preferences::load);
        let mut preferences = loaded.clone().unwrap_or_default();
        let saved_preferences = preferences.clone();
        // The last adapter belongs to the last model.
        preferences.model.adapter =
            startup.adapter.or(preferences.model.adapter.take().filter(|_| startup.model.is_none()));
        preferences.model.name = startup.model.unwrap_or(preferences.model.name);
        preferences.model.device = startup.device.unwrap_or(preferences.model.device);
        let window = context.clone();
        let wake = Arc::new(move || window.request_repaint_after(PROGRESS_INTERVAL));
        let service = Scheduler::new(preferences.model.clone(), startup.limits, wake);
        let mut state = State::new(preferences, service, Files::spawn(context, startup.config_folder));
        if let Err(error) = loaded {
            state.notify(error.to_string(), true);
        }
        state.files.send(Task::Start(startup.paths));
        state.files.send(Task::ListModels(state.preferences.model.device));
        Self { state, views: Views::default(), saved_preferences, autosaved: None, last_save: Instant::now() }
    }

    /// Nothing is running or waiting.
    pub fn is_idle(&self) -> bool {
        self.state.service.running().is_none() && self.state.files.unfinished == 0
    }

    /// How many jobs the model's thread has been given.
    pub fn jobs_started(&self) -> u64 {
        self.state.service.jobs_started()
    }

    /// The comparison on screen.
    pub fn shown(&self) -> Option<&Comparison> {
        self.state.shown.as_ref().map(|shown| &shown.comparison)
    }

    fn receive_files(&mut self) {
        let state = &mut self.state;
        for event in state.files.events.try_iter().collect::<Vec<_>>() {
            match event {
                Event::Pictures(pictures) => state.add_pictures(pictures),
                Event::Run(run, origin) => state.open_run(*run, origin),
                Event::Written(path) => {
                    if Run::is_run_file(&path) {
                        state.preferences.remember(&path);
                    }
                    state.notify(format!("Wrote {}", path.display()), false);
                    self.views.save.close();
                }
                Event::Folder(contents, is_asked_for) => self.views.open_folder(contents, is_asked_for),
                Event::Row(plan, inputs) => {
                    state.open_row(&plan, *inputs);
                    self.views.tab = views::Tab::Compare;
                }
                Event::Preview(path, texture) => _ = state.previews.insert(path, Some(texture)),
                Event::ScannedPair(scan, rank, pictures) => {
                    state.open_scanned(&scan, &scan.pairs[rank], pictures);
                    self.views.tab = views::Tab::Compare;
                }
                Event::Recipe(path, text) => self.views.recipe.load(state, &path, text),
                Event::RecipeWritten(path) => state.notify(format!("Wrote {}", path.display()), false),
                Event::Exists => self.views.save.ask_to_replace(),
                Event::Chosen(_, paths) if paths.is_empty() => state
                    .notify("Nothing was chosen. If no dialog appeared, type the path in its field instead.", false),
                Event::Chosen(Dialog::Open, paths) => state.files.send(Task::Open(paths)),
                Event::Chosen(Dialog::Save(_), paths) => self.views.save.write_to(state, paths[0].clone(), true),
                Event::Chosen(Dialog::ModelFolder, paths) => {
                    state.preferences.model.name = paths[0].to_string_lossy().into_owned();
                    state.model_changed();
                }
                Event::Chosen(Dialog::AdapterFolder, paths) => {
                    state.preferences.model.adapter = Some(paths[0].to_string_lossy().into_owned());
                    state.model_changed();
                }
                Event::Chosen(Dialog::DataFolder, paths) => state.files.send(Task::OpenFolder(paths[0].clone())),
                Event::Chosen(Dialog::PhotoFolder, paths) => state.files.send(Task::OpenForScan(paths[0].clone())),
                Event::Models { device, fallback, models } => {
                    state.device = device;
                    state.device_fallback = fallback;
                    state.models = models;
                }
                Event::Problem(text) => state.notify(text, true),
                Event::Done => state.files.unfinished -= 1,
            }
        }
    }

    fn handle_input(&mut self, context: &Context) {
        let state = &mut self.state;
        let is_typing = context.text_edit_focused();
        let (dropped, events) = context.input(|input| (input.raw.dropped_files.clone(), input.events.clone()));
        if !dropped.is_empty() {
            let paths: Vec<PathBuf> = dropped.iter().map(|file| file.path().to_owned()).collect();
            // A data set's folder may hold images too, so the tab decides which is meant.
            let is_data = self.views.tab == views::Tab::DataSet && paths.len() == 1 && paths[0].extension().is_none();
            if is_data && self.views.is_on_scan {
                state.files.send(Task::OpenForScan(paths[0].clone()));
            } else {
                state.files.send(if is_data { Task::OpenFolder(paths[0].clone()) } else { Task::Open(paths) });
            }
        }
        for event in events {
            match event {
                egui::Event::PasteImage(image) => state.files.send(Task::Pasted(image)),
                egui::Event::Paste(text) if !is_typing => state.files.send(Task::Open(typed_paths(&text))),
                _ => {}
            }
        }
        let pressed = |modifiers, key| context.input_mut(|input| input.consume_key(modifiers, key));
        if pressed(Modifiers::COMMAND, Key::Enter) {
            state.run();
        }
        if pressed(Modifiers::COMMAND, Key::O) {
            state.files.ask(Dialog::Open);
        }
        if pressed(Modifiers::COMMAND, Key::S) {
            self.views.save.open(state, EXTENSION);
        }
        for (index, key) in [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6, Key::Num7, Key::Num8]
            .into_iter()
            .enumerate()
        {
            if let Some(&tab) = views::Tab::VARIANTS.get(index).filter(|_| pressed(Modifiers::COMMAND, key)) {
                self.views.tab = tab;
            }
        }
        if !is_typing {
            for (modifiers, redo) in [(Modifiers::COMMAND | Modifiers::SHIFT, true), (Modifiers::COMMAND, false)] {
                if pressed(modifiers, Key::Z) {
                    state.undo(redo);
                }
            }
        }
        // A focused widget has its own use for these keys.
        if context.memory(|memory| memory.focused().is_none())
            && !egui::Popup::is_any_open(context)
            && !self.views.save.is_open()
        {
            if state.service.running().is_some() && pressed(Modifiers::NONE, Key::Escape) {
                state.cancel();
            }
            for (key, change) in [(Key::ArrowLeft, -1), (Key::ArrowRight, 1)] {
                match state.selection().filter(|_| pressed(Modifiers::NONE, key)) {
                    Some((shown, _)) if self.views.tab == views::Tab::Trace => {
                        state.move_traced_word(&shown.comparison, change)
                    }
                    Some((shown, step)) => {
                        state.step = Some(step.saturating_add_signed(change).min(shown.words.len() - 1))
                    }
                    None => {}
                }
            }
        }
    }

    fn save_changes(&mut self, context: &Context) {
        let state = &mut self.state;
        let is_new_work = state.is_loaded() && state.is_current();
        let run = is_new_work.then(|| state.current_run()).flatten().filter(|run| run.comparison.finished);
        let contents = run.as_ref().map(|run| Autosaved {
            request: run.comparison.request.clone(),
            has_probe: run.probe.is_some(),
            leaks: run.leaks.clone(),
            traced_parts: run.traces.len(),
            others: run
                .others
                .iter()
                .map(|other| (other.settings, other.answer.is_some(), other.leak.is_some()))
                .collect(),
            asked: run.asked.clone(),
            chain: run.chain.clone(),
            watched: state.inputs.watched.clone(),
        });
        let run = run.filter(|_| contents != self.autosaved);
        if run.is_none() && state.preferences == self.saved_preferences {
            return;
        }
        if self.last_save.elapsed() < SAVE_INTERVAL || state.files.unfinished > 0 {
            return context.request_repaint_after(SAVE_INTERVAL);
        }
        if let Some(run) = run {
            state.files.send(Task::Autosave(run.into()));
            self.autosaved = contents;
        }
        self.save_preferences();
    }

    fn save_preferences(&mut self) {
        self.last_save = Instant::now();
        if self.state.preferences != self.saved_preferences {
            self.saved_preferences = self.state.preferences.clone();
            self.state.files.send(Task::SavePreferences(self.saved_preferences.clone()));
        }
    }
}

impl eframe::App for App {
    fn logic(&mut self, _context: &Context, _frame: &mut eframe::Frame) {
        self.receive_files();
        self.state.receive_answers();
    }

    fn ui(&mut self, ui: &mut egui::Ui, _frame: &mut eframe::Frame) {
        let context = ui.ctx().clone();

        self.handle_input(&context);
        self.views.show(ui, &mut self.state);
        self.save_changes(&context);
        self.state.refresh_background(&context);
        let jobs = self.jobs_started();
        self.state.choose_shown();
        self.state.schedule();
        if jobs != self.jobs_started() {
            context.request_repaint();
        }
        self.state.feed_history(context.input(|input| input.time));
        self.state.thumbnails.end_frame();
    }
}

impl Drop for App {
    fn drop(&mut self) {
        self.save_preferences();
    }
}
