//! "Fix it…": the remedies that were tried on this question, and the request to send instead.

use crate::analysis::{Comparison, Side};
use crate::chat::{Fix, Outcome, Tried, needs_no_weights, remedies};
use crate::overwrite::Replace;
use crate::report::figures::fix_figure;
use crate::service::Missing;
use crate::system::{counted, extension};
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::disk::{DiskTask, Writable, typed_paths};
use crate::ui::drawing::{CONTROL_HEIGHT, draw, line_field, main_button, missing, note, path_entered, warning};
use crate::ui::state::Server;
use egui::{Context, Id, Modal, ScrollArea, Ui};
use std::path::PathBuf;

pub const BUTTON_WIDTH: f32 = 84.0;

#[derive(Default)]
pub struct FixDialog {
    pub is_open: bool,
    path: String,
    /// A file that was not written because it exists.
    existing: Option<PathBuf>,
}

pub fn button(ui: &mut Ui, context: &ViewContext, height: f32) {
    let help = "Tries the remedies on this question, and writes the request to send instead.";
    if ui.add_sized([BUTTON_WIDTH, height], main_button(ui, "Fix it…")).on_hover_text(help).clicked() {
        context.send(Command::OpenFixDialog);
    }
}

/// The remedies that have answered so far, and how many are still to come.
fn tried_here(context: &ViewContext, comparison: &Comparison) -> Result<(Fix, usize), Missing> {
    let results = context.results;
    let request = results.request_under(comparison, comparison.settings_of(Side::Baseline));
    let mut baseline = results.judgement(comparison, Side::Baseline)?;
    let (mut tried, mut waiting) = (Vec::new(), 0);
    // The rows come first, so that the dialog never contradicts them.
    for settings in remedies(&request, &[context.editor.methods(), context.editor.offered_methods()].concat()) {
        let outcome = results.other_answer(comparison, &settings).and_then(|answer| {
            let judgement = results.judgement_of(comparison, &request.with(settings.clone()), answer.trace.clone())?;
            if judgement.rule.is_none() {
                baseline.hold_against(&judgement);
            }
            Ok(Outcome { answer: answer.text(), is_cut: answer.is_cut, verdict: judgement.verdict() })
        });
        match outcome {
            Ok(outcome) => tried.push(Tried { settings, outcome: Ok(outcome) }),
            Err(Missing::Failed(cause)) => tried.push(Tried { settings, outcome: Err(cause) }),
            // What a server can run decides the advice, so none is given before that.
            Err(why) if needs_no_weights(&settings.spec).is_ok() => return Err(why),
            Err(_) => waiting += 1,
        }
    }
    Ok((Fix { request, verdict: baseline.verdict(), tried, origin: (*context.editor.inputs.origin).clone() }, waiting))
}

impl FixDialog {
    pub fn open(&mut self, folder: Option<PathBuf>) {
        self.is_open = true;
        if self.path.is_empty() {
            self.path =
                folder.or_else(dirs::home_dir).unwrap_or_default().join("fixed-request.json").display().to_string();
        }
    }

    pub fn ask_to_replace(&mut self, path: PathBuf) {
        self.existing = Some(path);
    }

    pub fn show(&mut self, window: &Context, context: &ViewContext) {
        if !self.is_open {
            return;
        }
        let dialog = Modal::new(Id::unique("fix")).show(window, |ui| {
            ui.set_width((window.content_rect().width() - 60.0).min(760.0));
            ui.heading("Fix it");
            match (&context.runner.server, context.screen.comparison()) {
                (Some(server), _) => self.on_server(ui, context, server),
                (None, Some(comparison)) if context.results.is_current() => self.here(ui, context, comparison),
                (None, _) => _ = ui.label("The question has changed. Press Run to try the remedies on it."),
            }
            ui.button("Close").clicked()
        });
        self.is_open = !(dialog.inner || dialog.should_close());
    }

    fn here(&mut self, ui: &mut Ui, context: &ViewContext, comparison: &Comparison) {
        match tried_here(context, comparison) {
            Ok((fix, waiting)) => {
                self.result(ui, context, &fix);
                if waiting > 0 {
                    missing(ui, context, Missing::Waiting, &counted(waiting, "more method"));
                }
            }
            Err(why) => missing(ui, context, why, "the remedies"),
        }
    }

    fn on_server(&mut self, ui: &mut Ui, context: &ViewContext, server: &Server) {
        match server.fix.as_ref().map(|job| job.result()) {
            Some(Some(Ok(fix))) => self.result(ui, context, fix),
            Some(Some(Err(cause))) => warning(ui, format!("The remedies could not be tried: {cause}")),
            Some(None) => _ = ui.weak("Trying the remedies on the server…"),
            None if server.checked().is_some() => button(ui, context, CONTROL_HEIGHT),
            None => _ = ui.weak("There is no answer of the server to fix yet."),
        }
    }

    fn result(&mut self, ui: &mut Ui, context: &ViewContext, fix: &Fix) {
        ScrollArea::vertical().max_height(ui.ctx().content_rect().height() - 280.0).show(ui, |ui| {
            for panel in &fix_figure(fix).panels {
                draw(ui, context, &*panel.chart);
            }
        });
        if fix.best().is_none() {
            return;
        }
        let send = |in_lines: bool, deliver: &dyn Fn(String)| match fix.file(in_lines) {
            Ok(Some(text)) => deliver(text),
            Ok(None) => {}
            Err(cause) => context.send(Command::Tell(cause.to_string())),
        };
        let write = |path: &PathBuf, replace| {
            let task = |text| DiskTask::Write { what: Writable::Request(text), path: path.clone(), replace };
            send(extension(path) == "jsonl", &|text| context.send(Command::Disk(task(text))));
        };
        ui.horizontal(|ui| {
            if ui.add(main_button(ui, "Copy the request")).clicked() {
                send(false, &|text| ui.ctx().copy_text(text));
                context.send(Command::Tell("Copied the fixed request as JSON.".into()));
            }
            let is_pressed = ui.button("Save the request").clicked();
            let field = line_field(ui, &mut self.path, "A .json file", f32::INFINITY, "Request file");
            self.existing.take_if(|_| field.changed());
            if let Some(path) = typed_paths(&self.path).pop().filter(|_| is_pressed || path_entered(ui, &field)) {
                write(&path, Replace::OnlyOurs);
            }
        });
        if let Some(path) = self.existing.clone() {
            ui.horizontal(|ui| {
                if ui.button("Replace it").clicked() {
                    write(&path, Replace::Anything);
                    self.existing = None;
                }
                warning(ui, format!("{} exists.", path.display()));
            });
        }
        note(ui, "One question proves little. The Test tab ranks the remedies on many.");
    }
}
