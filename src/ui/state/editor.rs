//! What the user has entered and set, with its history, and the requests that it makes.

use super::inputs::Inputs;
use super::preferences::Preferences;
use crate::analysis::{DecodingOptions, Defaults, PairsRequest, ProbeRequest, ReplyStart, Request, Settings};
use crate::method::{Domain, MethodSpec, Value};
use egui::util::undoer::Undoer;

#[derive(Default)]
pub struct Editor {
    pub preferences: Preferences,
    pub inputs: Inputs,
    /// Those of the chosen model, as far as they are known.
    pub defaults: Defaults,
    history: Undoer<(Inputs, Settings)>,
}

/// `spec` as it runs on `images` images: its target is one of them.
pub fn fitted(spec: &MethodSpec, images: usize) -> MethodSpec {
    let fit = |parameter| (parameter, Value::Image(spec.values.image(parameter).unwrap_or(1).clamp(1, images.max(1))));
    spec.with(spec.parameters().filter(|parameter| parameter.domain() == Domain::Image).map(fit).collect()).effective()
}

impl Editor {
    pub fn new(preferences: Preferences) -> Self {
        Self { preferences, ..Self::default() }
    }

    /// The selected method, as the user left it.
    pub fn spec(&self) -> &MethodSpec {
        &self.preferences.settings.spec
    }

    pub fn settings(&self) -> Settings {
        let detail = self.preferences.detail.unwrap_or(self.defaults.settings.options.detail);
        let options = DecodingOptions { detail, ..self.preferences.settings.options };
        Settings { spec: fitted(self.spec(), self.inputs.pictures.len()), options }
    }

    /// What the model answers.
    pub fn request(&self) -> Request {
        self.judged_request().for_answering()
    }

    /// The same, with what only the verdict reads.
    pub fn judged_request(&self) -> Request {
        let Inputs { pictures, system, turns, prompt, asked, part_images, start, .. } = self.inputs.clone();
        Request { pictures, system, turns, prompt, asked, part_images, start, settings: self.settings() }
            .with_markers_numbered()
    }

    /// What a chat server is asked, which runs no method.
    pub fn server_request(&self) -> Request {
        Request { start: ReplyStart::default(), ..self.judged_request().with(self.settings().plain()) }
    }

    pub fn pairs_request(&self) -> PairsRequest {
        PairsRequest {
            pictures: self.inputs.pictures.clone(),
            system: self.inputs.system.clone(),
            captions: self.inputs.captions_of(&self.inputs.pictures),
            fixed_order: self.preferences.fixed_order,
            settings: self.settings(),
        }
    }

    pub fn probe_request(&self) -> Option<ProbeRequest> {
        self.pairs_request().probe(self.inputs.pair())
    }

    /// Whether `request` has the images and the prompt that are entered now.
    pub fn has_question_of(&self, request: &Request) -> bool {
        self.inputs.pictures == request.pictures
            && [&self.inputs.prompt, &self.request().prompt].contains(&&request.prompt)
    }

    /// `request` with the user's choices of images, if those are about its question.
    pub fn judged(&self, request: &Request) -> Request {
        let Inputs { asked, part_images, .. } = &self.inputs;
        match self.has_question_of(request) {
            true => Request { asked: asked.clone(), part_images: part_images.clone(), ..request.clone() },
            false => request.clone(),
        }
    }

    /// Whether `shown` is the last earlier turn.
    pub fn is_following_up(&self, shown: &Request) -> bool {
        let turns = self.request().turns;
        turns.split_last().is_some_and(|(last, earlier)| last.question == shown.prompt && earlier == shown.turns)
    }

    fn snapshot(&self) -> (Inputs, Settings) {
        (self.inputs.clone(), self.preferences.settings.clone())
    }

    /// Makes what follows a step of its own for Undo.
    pub fn checkpoint(&mut self) {
        self.history.add_undo(&self.snapshot());
    }

    /// Edits become one step for Undo once they pause.
    pub fn feed_history(&mut self, seconds: f64) {
        self.history.feed_state(seconds, &self.snapshot());
    }

    pub fn can_undo(&self) -> bool {
        self.history.has_undo(&self.snapshot())
    }

    pub fn can_redo(&self) -> bool {
        self.history.has_redo(&self.snapshot())
    }

    pub fn undo(&mut self) {
        if let Some(earlier) = self.history.undo(&self.snapshot()) {
            (self.inputs, self.preferences.settings) = earlier.clone();
        }
    }

    pub fn redo(&mut self) {
        if let Some(later) = self.history.redo(&self.snapshot()) {
            (self.inputs, self.preferences.settings) = later.clone();
        }
    }
}
