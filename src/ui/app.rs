//! One frame of the window, from input to the next job.

use super::files::Files;
use super::keeping::Keeper;
use super::notices::Topic;
use super::paths::typed_paths;
use super::preferences::Preferences;
use super::state::State;
use super::tasks::{Dialog, Event, Task};
use super::views;
use super::views::{Tab, Views};
use crate::analysis::Comparison;
use crate::compute::{DeviceChoice, Precision};
use crate::engine::CacheLimits;
use crate::overwrite::Replace;
use crate::service::{Overrides, Scheduler};
use crate::store::{EXTENSION, Run, View};
use egui::{Context, Key, Modifiers};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use strum::VariantArray;

/// Drawing competes with the model for the cores, so progress is drawn at a modest rate.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(50);

pub struct Startup {
    pub paths: Vec<PathBuf>,
    pub overrides: Overrides,
    /// Where settings and workspaces live. `None` keeps nothing.
    pub config_folder: Option<PathBuf>,
    pub limits: CacheLimits,
}

pub struct App {
    state: State,
    views: Views,
    keeper: Keeper,
    /// The user named a model for this start, which a workspace must not replace.
    has_named_model: bool,
}

impl App {
    pub fn new(context: &Context, startup: Startup) -> Self {
        views::install_style(context);
        let loaded = startup.config_folder.as_deref().map_or(Ok(Preferences::default()), Preferences::load);
        let mut preferences = loaded.clone().unwrap_or_default();
        let keeper = Keeper::new(preferences.clone());
        let Overrides { model, adapter, device, precision, remote, skips_memory_check } = startup.overrides;
        let has_named_model = model.is_some() || adapter.is_some() || precision.is_some();
        let has_named_remote = remote.is_some();
        // The last adapter belongs to the last model.
        preferences.model.adapter = adapter.or(preferences.model.adapter.take().filter(|_| model.is_none()));
        preferences.model.name = model.unwrap_or(preferences.model.name);
        // And the last device and precision to the last machine. No GPU runs int8.
        let is_moved = has_named_remote && remote != preferences.remote;
        let keeps_device = !is_moved && precision != Some(Precision::Int8);
        preferences.model.device = device.or(keeps_device.then_some(preferences.model.device)).unwrap_or_default();
        let keeps_precision = !is_moved && matches!(device, None | Some(DeviceChoice::Auto | DeviceChoice::Cpu));
        preferences.model.precision =
            precision.or(keeps_precision.then_some(preferences.model.precision)).unwrap_or_default();
        preferences.model.checks_memory &= !skips_memory_check;
        preferences.remote = remote.or(preferences.remote);
        let window = context.clone();
        let wake = Arc::new(move || window.request_repaint_after(PROGRESS_INTERVAL));
        let service = Scheduler::new(preferences.model.clone(), preferences.remote.clone(), startup.limits, wake);
        let mut state = State::new(preferences, service, Files::spawn(context, startup.config_folder));
        if let Err(error) = loaded {
            state.notices.warn(Topic::Other, error);
        }
        state.files.send(Task::Start(startup.paths));
        state.survey_this_machine();
        if has_named_remote {
            state.connect();
        }
        Self { state, views: Views::default(), keeper, has_named_model }
    }

    /// Nothing is running or waiting.
    pub fn is_idle(&self) -> bool {
        self.state.service.running().is_none() && self.state.files.unfinished == 0
    }

    pub fn has_baseline_word(&self) -> bool {
        self.state.early_baseline().or(self.shown()).is_some_and(|comparison| !comparison.baseline.is_empty())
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
                Event::Workspace(workspace, is_start) => {
                    let folders = state.open_workspace(*workspace, is_start && self.has_named_model);
                    folders.into_iter().for_each(|folder| state.files.send(Task::Reopen(folder)));
                }
                Event::EarlierWork(titled) => state.earlier_work = titled,
                Event::RowPreviews(data, row, previews) => self.views.data_set.add_previews(&data, row, previews),
                Event::DataPreview(preview) => self.views.data_set.preview.receive(*preview),
                Event::Written(path) => {
                    state.preferences.remember_output(&path);
                    if Run::is_run_file(&path) {
                        state.preferences.remember(&path);
                    }
                    state.notices.tell(format!("Wrote {}", path.display()));
                    self.views.save.close();
                }
                Event::Folder(contents, occasion) => self.views.open_folder(state, contents, occasion),
                Event::Row(plan, inputs) => {
                    state.open_row(&plan, *inputs);
                    state.view = View::Compare;
                }
                Event::Preview(path, texture) => _ = state.previews.insert(path, Some(texture)),
                Event::ScannedPair(scan, rank, pictures) => {
                    state.open_scanned(&scan, &scan.pairs[rank], pictures);
                    state.view = View::Compare;
                }
                Event::Recipe(path, text) => self.views.recipe.load(state, &path, text),
                Event::RecipeWritten(path) => state.notices.tell(format!("Wrote {}", path.display())),
                Event::RecipeExists(path) => self.views.recipe.ask_to_replace(path),
                Event::Exists => self.views.save.ask_to_replace(),
                Event::Chosen(_, paths) if paths.is_empty() => {
                    state.notices.tell("Nothing was chosen. If no dialog appeared, type the path in its field instead.")
                }
                Event::Chosen(Dialog::Open, paths) => state.files.send(Task::Open(paths)),
                Event::Chosen(Dialog::Save(_), paths) => {
                    self.views.save.write_to(state, paths[0].clone(), Replace::Anything)
                }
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
                Event::Machine(machine) if state.preferences.remote.is_none() => state.machine = Some(machine.into()),
                Event::Machine(_) => {}
                Event::Began(Topic::Other) => {}
                Event::Began(topic) => state.notices.mended(topic),
                Event::Problem(topic, text) => state.notices.warn(topic, text),
                Event::Done(topic) => {
                    state.files.unfinished -= 1;
                    if topic == Topic::Opening {
                        self.views.images.finish_opening(state.notices.about(topic).next().is_none());
                    }
                }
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
            let is_data = Tab::of(state.view) == Tab::DataSet && paths.len() == 1 && paths[0].extension().is_none();
            if is_data && state.view == View::Scan {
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
            state.ask(Dialog::Open);
        }
        if pressed(Modifiers::COMMAND, Key::S) {
            self.views.save.open_for_run(state, EXTENSION);
        }
        let keys = [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6, Key::Num7, Key::Num8];
        for (&tab, _) in Tab::VARIANTS.iter().zip(keys).filter(|(_, key)| pressed(Modifiers::COMMAND, *key)) {
            self.views.tabs.open(tab, state);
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
                state.stop();
            }
            for (key, change) in [(Key::ArrowLeft, -1), (Key::ArrowRight, 1)] {
                match state.selection().filter(|_| pressed(Modifiers::NONE, key)) {
                    Some((shown, _)) if state.view == View::Trace => state.move_traced_word(&shown.comparison, change),
                    Some((shown, step)) => {
                        state.selected.step =
                            Some(step.saturating_add_signed(change).min(shown.comparison.steps.len() - 1))
                    }
                    None => {}
                }
            }
        }
    }

    fn save(&mut self) {
        self.keeper.save(&mut self.state, self.views.folders());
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
        self.state.survey_far_machine();
        self.views.show(ui, &mut self.state);
        let switch = self.views.top_bar.switch.take();
        if switch.is_some() || self.keeper.is_due(&self.state, &context) {
            self.save();
        }
        switch.into_iter().for_each(|task| self.state.files.send(task));
        if self.state.request().check().is_ok() {
            self.state.notices.mended(Topic::Inputs);
        }
        self.state.advance_study(&context);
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
        // After a panic the state cannot be trusted, and the last file stays.
        if !std::thread::panicking() {
            self.save();
        }
    }
}
