//! Work beside the main comparison: the chain, and long runs that write a folder.

use crate::analysis::{Chain, ChainRequest, ReplyStart, Settings};
use crate::batch::eval::{Plan, RowInputs};
use crate::method::Method;
use crate::picture::Picture;
use std::sync::Arc;
use std::time::{Duration, Instant};
use super::files::Task;
use super::jobs::{Job, Output};
use super::state::{Inputs, State};

/// How often a running job's folder is read again.
const REFRESH_INTERVAL: Duration = Duration::from_secs(2);

/// Runs whenever nothing on screen waits for the model. It resumes from its folder after each interruption.
pub struct Background {
    pub job: Job,
    refreshed: Instant,
}

impl State {
    /// The settings of a data set's run, which chooses its own methods.
    pub fn focus_settings(&self) -> Settings {
        Settings { method: Method::Focus, detail: self.settings().detail, ..self.preferences.settings }.effective()
    }

    pub fn start_background(&mut self, job: Job) {
        self.notices.clear();
        (self.background, self.loading) = (Some(Background { job, refreshed: Instant::now() }), self.loaded.is_none());
    }

    pub fn stop_background(&mut self) {
        if let Some(folder) = self.background.take().and_then(|background| background.job.folder()) {
            self.files.send(Task::Refresh(folder));
        }
    }

    /// Of the jobs that were asked for before the model's defaults were known.
    pub fn waiting_settings(&mut self) -> impl Iterator<Item = &mut Settings> {
        let background = self.background.as_mut().and_then(|background| match &mut background.job {
            Job::Evaluate(request) => Some(&mut request.settings),
            Job::Synthesise(request) => Some(&mut request.settings),
            _ => None,
        });
        background.into_iter().chain(self.chain.as_mut().map(|request| &mut request.settings))
    }

    pub fn waiting_chain(&self) -> Option<Job> {
        self.chain.clone().map(Job::Chain).filter(|job| !self.results.has(job))
    }

    pub fn refresh_background(&mut self, context: &egui::Context) {
        let Some(background) = &mut self.background else { return };
        context.request_repaint_after(REFRESH_INTERVAL);
        if background.refreshed.elapsed() > REFRESH_INTERVAL && self.files.unfinished == 0 {
            background.refreshed = Instant::now();
            background.job.folder().into_iter().for_each(|folder| self.files.send(Task::Refresh(folder)));
        }
    }

    /// Returns whether the request was sound.
    pub fn ask_for_chain(&mut self, request: ChainRequest) -> bool {
        let checked = request.check().map_err(|error| self.notify(error.to_string(), true));
        if checked.is_ok() {
            self.notices.clear();
            self.results.forget_failures();
            (self.chain, self.loading) = (Some(request), self.loaded.is_none());
            // The direct answers follow, since a run file holds them beside the chain.
            self.resume();
        }
        checked.is_ok()
    }

    /// The chain that was last asked for, or else the opened run's, with its pictures.
    pub fn chain(&mut self) -> Option<(Arc<Chain>, Vec<Picture>)> {
        let Some(request) = self.chain.clone() else {
            let (run, _) = self.opened.as_ref()?;
            return Some((run.chain.clone()?, run.comparison.request.pictures.clone()));
        };
        match self.results.get(&Job::Chain(request.clone()))? {
            Output::Chain(chain) => Some((chain, request.pictures)),
            _ => None,
        }
    }

    /// Replaces the images and the prompt, as one step for Undo, and runs them.
    pub fn open_question(&mut self, pictures: Vec<Picture>, prompt: String, reply_start: String) {
        self.checkpoint_history();
        let start = ReplyStart { tokens: Vec::new(), text: reply_start };
        (self.inputs, self.pair, self.step) = (Inputs { pictures, prompt, start, ..self.inputs.clone() }, [0, 1], None);
        self.run();
    }

    pub fn open_row(&mut self, plan: &Plan, RowInputs { pictures, prompt, reply_start, captions, merged }: RowInputs) {
        self.checkpoint_history();
        self.adopt(&plan.model, plan.settings);
        self.preferences.fixed_order = plan.fixed_order;
        let digests: Vec<[u8; 32]> = pictures.iter().map(|picture| picture.digest).collect();
        self.open_question(pictures, prompt, reply_start);
        self.inputs.merged = merged.into_iter().map(|merged| ([digests[0], digests[1]], merged)).collect();
        self.inputs.captions = digests.into_iter().zip(captions).collect();
    }
}
