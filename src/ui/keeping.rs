//! Writes the settings and the workspace when they have changed.

use super::preferences::Preferences;
use super::state::State;
use super::tasks::Task;
use crate::analysis::{Chain, Leaks, Request, Settings};
use crate::store::{Desk, Run, Selection, Studies};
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
                .map(|other| (other.settings, other.answer.is_some(), other.leak.is_some()))
                .collect(),
            chain: run.chain.clone(),
            selection: run.selection,
            studies: run.studies.clone(),
        }
    }
}

pub struct Keeper {
    preferences: Preferences,
    workspace: Option<(Desk, Option<Outline>)>,
    last_check: Instant,
}

impl Keeper {
    /// `preferences` are those on disk.
    pub fn new(preferences: Preferences) -> Self {
        Self { preferences, workspace: None, last_check: Instant::now() }
    }

    /// If it is not, a frame is asked for when it will be.
    pub fn is_due(&self, state: &State, context: &egui::Context) -> bool {
        let is_due = self.last_check.elapsed() >= INTERVAL && state.files.unfinished == 0;
        if !is_due {
            context.request_repaint_after(INTERVAL);
        }
        is_due
    }

    pub fn save(&mut self, state: &mut State, folders: Vec<PathBuf>) {
        self.last_check = Instant::now();
        if state.preferences != self.preferences {
            self.preferences = state.preferences.clone();
            state.files.send(Task::SavePreferences(self.preferences.clone().into()));
        }
        let Some(desk) = state.desk(folders) else { return };
        let run = state.current_run();
        let contents = Some((desk.clone(), run.as_ref().map(Outline::of)));
        if contents != self.workspace {
            self.workspace = contents;
            state.files.send(Task::SaveWorkspace(desk.into(), run.map(Into::into)));
        }
    }
}
