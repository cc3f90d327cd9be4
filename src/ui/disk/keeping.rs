//! Writes the settings and the workspace when they have changed.

use super::tasks::DiskTask;
use crate::store::{Run, WorkspaceInputs};
use crate::ui::state::{Preferences, State};
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// A crash loses at most this much.
const INTERVAL: Duration = Duration::from_secs(2);

pub struct Keeper {
    preferences: Preferences,
    /// What the workspace file holds.
    workspace: Option<(WorkspaceInputs, Option<Run>)>,
    last_check: Instant,
}

impl Keeper {
    /// `preferences` are those on disk.
    pub fn new(preferences: Preferences) -> Self {
        Self { preferences, workspace: None, last_check: Instant::now() }
    }

    /// Whether it is time to save. If not, a frame is asked for when it will be.
    pub fn is_due(&self, state: &State, window: &egui::Context) -> bool {
        let is_due = self.last_check.elapsed() >= INTERVAL && state.files.unfinished == 0;
        if !is_due {
            window.request_repaint_after(INTERVAL);
        }
        is_due
    }

    pub fn save(&mut self, state: &mut State, folders: Vec<PathBuf>) {
        self.last_check = Instant::now();
        if state.editor.preferences != self.preferences {
            self.preferences = state.editor.preferences.clone();
            state.files.send(DiskTask::SavePreferences(self.preferences.clone().into()));
        }
        let Some(inputs) = state.workspace_inputs(folders) else { return };
        let run = state.results().current_run();
        let contents = Some((inputs.clone(), run.clone()));
        if contents != self.workspace {
            self.workspace = contents;
            state.files.send(DiskTask::SaveWorkspace(inputs.into(), run.map(Into::into)));
        }
    }
}
