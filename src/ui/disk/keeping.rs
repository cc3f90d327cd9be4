//! Writes the settings and the workspace when they have changed.

use super::tasks::DiskTask;
use crate::analysis::{Chain, Leaks, Request, Settings};
use crate::store::{Run, Selection, Studies, WorkspaceInputs};
use crate::ui::state::preferences::Preferences;
use crate::ui::state::whole::State;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A crash loses at most this much.
const INTERVAL: Duration = Duration::from_secs(2);

/// Enough of a run to tell whether the file holds it.
#[derive(PartialEq)]
struct Outline {
    request: Request,
    steps: usize,
    is_finished: bool,
    has_probe: bool,
    leaks: Leaks,
    traced_parts: usize,
    /// With whether each has its answer, and its L.
    others: Vec<(Settings, bool, bool)>,
    chain: Option<Arc<Chain>>,
    selection: Selection,
    studies: Studies,
}

impl Outline {
    fn of(run: &Run) -> Self {
        Self {
            request: run.comparison.request.clone(),
            steps: run.comparison.steps.len(),
            is_finished: run.comparison.finished,
            has_probe: run.probe.is_some(),
            leaks: run.leaks.clone(),
            traced_parts: run.traces.len(),
            others: run
                .others
                .iter()
                .map(|other| (other.settings.clone(), other.answer.is_some(), other.leak.is_some()))
                .collect(),
            chain: run.chain.clone(),
            selection: run.selection,
            studies: run.studies.clone(),
        }
    }
}

pub struct Keeper {
    preferences: Preferences,
    workspace: Option<(WorkspaceInputs, Option<Outline>)>,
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
        let contents = Some((inputs.clone(), run.as_ref().map(Outline::of)));
        if contents != self.workspace {
            self.workspace = contents;
            state.files.send(DiskTask::SaveWorkspace(inputs.into(), run.map(Into::into)));
        }
    }
}
