//! One frame of the window, from input to the next job.

use super::context::{Outbox, ViewContext};
use super::disk::{DiskTask, Files, Keeper};
use super::drawing::install_style;
use super::keys;
use super::state::{Editor, Notices, Preferences, Runner, Screen, State, Topic};
use super::views::Views;
use crate::analysis::Comparison;
use crate::engine::CacheLimits;
use crate::service::{Overrides, Scheduler};
use egui::{Context, ThemePreference};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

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
    pub(super) state: State,
    pub(super) views: Views,
    pub(super) outbox: Outbox,
    keeper: Keeper,
    /// The user named a model for this start, which a workspace must not replace.
    pub(super) has_named_model: bool,
}

impl App {
    pub fn new(context: &Context, startup: Startup) -> Self {
        install_style(context);
        let loaded = startup.config_folder.as_deref().map_or(Ok(Preferences::default()), Preferences::load);
        let mut preferences = loaded.clone().unwrap_or_default();
        let keeper = Keeper::new(preferences.clone());
        let overrides = startup.overrides;
        let has_named_model = overrides.model.is_some() || overrides.adapter.is_some() || overrides.precision.is_some();
        let named_server = overrides.endpoint.clone();
        let named_remote = overrides.remote.clone();
        preferences.take_over(overrides);
        let window = context.clone();
        let wake = Arc::new(move || window.request_repaint_after(PROGRESS_INTERVAL));
        let service = Scheduler::new(preferences.model.clone(), preferences.remote.clone(), startup.limits, wake);
        let mut state = State {
            editor: Editor::new(preferences),
            runner: Runner::new(service),
            screen: Screen::default(),
            notices: Notices::default(),
            files: Files::spawn(context, startup.config_folder),
        };
        if let Err(error) = loaded {
            state.notices.warn(Topic::Other, error);
        }
        state.expect_defaults();
        state.files.send(DiskTask::Start(startup.paths));
        state.survey_this_machine();
        if named_remote.is_some() {
            state.connect(named_remote);
        }
        if named_server.is_some() {
            state.use_server(named_server);
        }
        Self { state, views: Views::default(), outbox: Outbox::default(), keeper, has_named_model }
    }

    /// Nothing is running or waiting.
    pub fn is_idle(&self) -> bool {
        !self.state.runner.is_busy() && self.state.files.unfinished == 0
    }

    pub fn has_baseline_word(&self) -> bool {
        self.state.results().early_baseline().or(self.shown()).is_some_and(|comparison| !comparison.baseline.is_empty())
    }

    /// How many jobs the model's thread has been given.
    pub fn jobs_started(&self) -> u64 {
        self.state.runner.service.jobs_started()
    }

    /// The comparison on screen.
    pub fn shown(&self) -> Option<&Comparison> {
        self.state.screen.comparison()
    }

    /// Lets `draw` read the state, and then carries out the commands that it sent.
    pub(super) fn with_context(&mut self, draw: impl FnOnce(&mut Views, &ViewContext)) {
        draw(&mut self.views, &self.state.context(&self.outbox));
        for command in self.outbox.commands.take() {
            self.apply(command);
            self.state.files.wake_window();
        }
    }

    pub(super) fn save(&mut self) {
        self.keeper.save(&mut self.state, self.views.folders());
    }
}

impl eframe::App for App {
    fn logic(&mut self, _context: &Context, _frame: &mut eframe::Frame) {
        for event in Vec::from_iter(self.state.files.events.try_iter()) {
            self.receive(event);
        }
        self.state.receive_answers();
    }

    fn ui(&mut self, ui: &mut egui::Ui, _frame: &mut eframe::Frame) {
        let window = ui.ctx().clone();
        let theme = |is_dark| if is_dark { ThemePreference::Dark } else { ThemePreference::Light };
        window.set_theme(self.state.editor.preferences.dark.map_or(ThemePreference::System, theme));
        self.with_context(|views, context| keys::handle(&window, views, context));
        self.with_context(|views, context| views.show_panels(ui, context));
        // After the sliders, so that they act in the frame in which they move.
        self.state.refresh_screen();
        self.with_context(|views, context| views.show_centre(ui, context));
        if self.keeper.is_due(&self.state, &window) {
            self.save();
        }
        let state = &mut self.state;
        if state.editor.request().check().is_ok() {
            state.notices.mended(Topic::Inputs);
        }
        state.advance_study(&window);
        state.runner.refresh_long_run(&mut state.files, &window);
        let jobs = state.runner.service.jobs_started();
        state.refresh_screen();
        state.schedule();
        if jobs != state.runner.service.jobs_started() {
            window.request_repaint();
        }
        if state.files.unfinished == 0 {
            state.editor.feed_history(window.input(|input| input.time));
        }
        self.outbox.thumbnails.get_mut().end_frame();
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
