//! The parts of the window's state, and the changes that concern several of them.

use super::editor::Editor;
use super::inputs::Inputs;
use super::notices::{Notices, Topic};
use super::runner::Runner;
use super::screen::Screen;
use super::server::Server;
use crate::analysis::ChainRequest;
use crate::chat::EndpointSpec;
use crate::compute::{DeviceChoice, Precision};
use crate::method::MethodSpec;
use crate::model::ModelSpec;
use crate::service::Remote;
use crate::ui::context::{Outbox, ViewContext};
use crate::ui::disk::{DiskTask, Files, Origin};
use crate::ui::results::reading::Results;

pub struct State {
    pub editor: Editor,
    pub runner: Runner,
    pub screen: Screen,
    pub notices: Notices,
    pub files: Files,
}

impl State {
    pub fn results(&self) -> Results<'_> {
        Results { editor: &self.editor, runner: &self.runner, screen: &self.screen }
    }

    pub fn context<'a>(&'a self, outbox: &'a Outbox) -> ViewContext<'a> {
        let Self { editor, runner, screen, notices, files } = self;
        ViewContext {
            editor,
            runner,
            screen,
            results: self.results(),
            notices,
            is_disk_busy: files.unfinished > 0,
            outbox,
        }
    }

    pub fn run(&mut self) {
        self.notices.clear();
        self.runner.service.answers.forget_failures();
        match self.editor.request().check() {
            Ok(()) if let Some(server) = &mut self.runner.server => server.start_check(self.editor.server_request()),
            Ok(()) => {
                self.runner.is_live = true;
                self.runner.expects_run = true;
                self.runner.service.load();
            }
            Err(error) => self.notices.warn(Topic::Inputs, error),
        }
    }

    /// Lets the model follow the inputs again. It never starts a download or a link: only Run does.
    pub fn resume(&mut self) {
        let service = &self.runner.service;
        let has_model = self.runner.server.is_none() && (service.is_ready() || service.is_loading());
        self.runner.is_live = has_model && service.is_asked_for() && self.editor.request().check().is_ok();
    }

    /// A change that acts at once, if it changes what is asked of the model.
    pub fn adjust(&mut self, change: impl FnOnce(&mut Editor)) {
        let before = (self.editor.request(), self.editor.probe_request());
        change(&mut self.editor);
        if before != (self.editor.request(), self.editor.probe_request()) {
            self.resume();
        }
    }

    /// A change of the text or the images, which waits for Run.
    pub fn edit_question(&mut self, edit: impl FnOnce(&mut Inputs)) {
        edit(&mut self.editor.inputs);
        self.editor.inputs.forget_last_question();
        self.runner.is_live = false;
        self.screen.deselect();
        self.screen.selection.rival = None;
    }

    pub fn select_method(&mut self, spec: &MethodSpec) {
        self.editor.checkpoint();
        self.editor.select_method(spec);
        self.screen.deselect();
        self.resume();
    }

    pub fn run_chain(&mut self, request: ChainRequest) {
        if let Err(error) = request.check() {
            return self.notices.warn(Topic::Other, error);
        }
        self.notices.clear();
        self.runner.service.answers.forget_failures();
        self.runner.chain = Some(request);
        self.runner.service.load();
        // The direct answers follow, since a run file holds them beside the chain.
        self.resume();
    }

    pub fn pin(&mut self) {
        let pin = self.results().current_run().map(|run| run.pin());
        self.screen.pins.extend(pin.filter(|pin| !self.screen.pins.contains(pin)));
    }

    /// The last model's results stay on screen, and can be saved.
    pub fn use_model(&mut self, spec: ModelSpec) {
        if let Some(run) = self.results().current_run().filter(|_| self.runner.is_loaded()) {
            self.record(&run, Origin::Workspace);
        }
        self.notices.mended(Topic::Model);
        self.runner.stop_long_run(&mut self.files);
        self.runner.service.set_model(spec.clone());
        self.runner.cancel(&mut self.files);
        self.editor.preferences.model = spec;
        self.expect_defaults();
        self.screen.heads.clear();
        self.editor.inputs.start.tokens.clear();
        self.screen.chosen_for = None;
        self.survey_this_machine();
    }

    /// The last device and precision belong to the last machine.
    pub fn connect(&mut self, remote: Option<Remote>) {
        let preferences = &mut self.editor.preferences;
        if remote != preferences.remote {
            preferences.remote = remote.clone();
            let spec =
                ModelSpec { device: DeviceChoice::Auto, precision: Precision::Exact, ..preferences.model.clone() };
            self.runner.machine = None;
            self.use_model(spec);
            self.runner.service.set_remote(remote);
        }
        self.notices.mended(Topic::Model);
        self.runner.service.connect();
    }

    /// Without a `spec`, the model answers again.
    pub fn use_server(&mut self, spec: Option<EndpointSpec>) {
        self.runner.stop_long_run(&mut self.files);
        self.runner.cancel(&mut self.files);
        self.runner.server = spec.map(|spec| Server::new(spec, self.files.waker()));
    }

    /// This machine is surveyed by the files' thread, which no model keeps busy.
    pub fn survey_this_machine(&mut self) {
        if self.editor.preferences.remote.is_none() {
            self.files.send(DiskTask::Survey(self.editor.preferences.model.clone()));
        }
    }
}
