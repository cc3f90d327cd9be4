//! The model, the machine that it runs on, and the work that it has been given.

use super::notices::{Notices, Topic};
use super::server::Server;
use crate::analysis::{ChainRequest, Measure, Settings, Subject};
use crate::batch::Pace;
use crate::service::{Background, Demand, LongRun, Machine, Missing, RunControls, Scheduler, Survey};
use crate::ui::disk::{DiskTask, Files};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How often a running job's folder is read again.
const REFRESH_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Clone, PartialEq)]
pub enum Study {
    Sweep(Subject),
    Controls,
    Matrix { measure: Measure, with_method: bool },
}

/// The study that the model is working on, whichever tab is open.
pub struct RunningStudy {
    pub study: Study,
    /// Its total is 0 until the work has begun.
    pub pace: Pace<'static>,
    /// Such as "Run 3 of 121, about 2 minutes left". `None` until it has begun, and for work of one part.
    pub progress: Option<String>,
    /// What the controls were started for.
    pub controls: Option<RunControls>,
}

impl RunningStudy {
    pub fn of(study: Study) -> Self {
        let stage = if matches!(study, Study::Matrix { .. }) { "Pair" } else { "Run" };
        Self { study, pace: Pace { stage, done: 0, total: 0, since: None }, progress: None, controls: None }
    }
}

pub struct Runner {
    pub service: Scheduler,
    /// It answers in the model's place.
    pub server: Option<Server>,
    /// The model follows the inputs. Run sets this; Cancel, a failure, or a new prompt or image clears it.
    pub is_live: bool,
    /// The user has added images or run, so the model may get ready. Looking at a stored run loads nothing.
    pub expects_run: bool,
    /// A chain that has been asked for and has not arrived.
    pub chain: Option<ChainRequest>,
    pub study: Option<RunningStudy>,
    /// The machine that runs the model, once it has been surveyed.
    pub machine: Option<Arc<Machine>>,
    /// Why a remote machine could not be surveyed.
    machine_failure: Option<String>,
    /// When the folder of the long run was last read.
    refreshed: Instant,
}

impl Runner {
    pub fn new(service: Scheduler) -> Self {
        Self {
            service,
            server: None,
            is_live: false,
            expects_run: false,
            chain: None,
            study: None,
            machine: None,
            machine_failure: None,
            refreshed: Instant::now(),
        }
    }

    pub fn is_loaded(&self) -> bool {
        self.service.loaded().is_some()
    }

    pub fn device(&self) -> String {
        self.machine.as_ref().map_or(String::new(), |machine| machine.device.clone())
    }

    /// A long run goes on unless it is what was running.
    pub fn cancel(&mut self, files: &mut Files) {
        if self.service.is_loading() || self.service.is_on_long_run() {
            self.stop_long_run(files);
        }
        self.is_live = false;
        self.study = None;
        self.chain = None;
        self.service.stop_loading();
    }

    /// The user's Cancel, which also gives up on a link that is not there yet.
    pub fn stop(&mut self, files: &mut Files) {
        self.expects_run = false;
        if let Some(folder) = self.server.as_mut().and_then(Server::cancel) {
            files.send(DiskTask::Refresh(folder));
        }
        if self.service.is_connecting() { self.disconnect(files) } else { self.cancel(files) }
    }

    pub fn disconnect(&mut self, files: &mut Files) {
        self.cancel(files);
        self.service.disconnect();
    }

    pub fn start_long_run(&mut self, run: LongRun, settings: Settings) {
        self.refreshed = Instant::now();
        self.service.background = Some(Background { run, settings });
        self.service.load();
    }

    pub fn stop_long_run(&mut self, files: &mut Files) {
        if let Some(background) = self.service.background.take() {
            files.send(DiskTask::Refresh(background.run.folder().to_owned()));
        }
    }

    /// Where the long run that is going on writes.
    pub fn long_run_folder(&self) -> Option<&Path> {
        let on_server = || Some(self.server.as_ref()?.audit.as_ref()?.0.as_path());
        self.service.background.as_ref().map(|background| background.run.folder()).or_else(on_server)
    }

    pub fn is_busy(&self) -> bool {
        let server_is_busy = |server: &Server| server.progress().is_some() || server.audit.is_some();
        self.service.running().is_some() || self.server.as_ref().is_some_and(server_is_busy)
    }

    pub fn refresh_long_run(&mut self, files: &mut Files, window: &egui::Context) {
        let Some(folder) = self.long_run_folder().map(Path::to_owned) else { return };
        window.request_repaint_after(REFRESH_INTERVAL);
        if self.refreshed.elapsed() > REFRESH_INTERVAL && files.unfinished == 0 {
            self.refreshed = Instant::now();
            files.send(DiskTask::Refresh(folder));
        }
    }

    /// The settings of the work that was asked for before the model's defaults were known.
    pub fn waiting_settings(&mut self) -> impl Iterator<Item = &mut Settings> {
        let background = self.service.background.as_mut().map(|background| &mut background.settings);
        background.into_iter().chain(self.chain.as_mut().map(|request| &mut request.settings))
    }

    /// Follows the scheduler's survey of a remote machine, which goes before all other work.
    pub fn follow_survey(&mut self, notices: &mut Notices) {
        match self.service.ask(Survey, Demand::Peek) {
            Ok(machine) => {
                self.machine = Some(machine);
                self.machine_failure = None;
            }
            Err(Missing::Failed(cause)) if self.machine_failure.as_ref() != Some(&cause) => {
                notices.warn(Topic::Model, &cause);
                self.machine = None;
                self.machine_failure = Some(cause);
            }
            Err(Missing::Failed(_)) => {}
            Err(Missing::Waiting) => self.machine_failure = None,
        }
    }
}
