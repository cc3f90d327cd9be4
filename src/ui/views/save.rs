//! Asks where to save or export. It has a path field, since a system's file dialog may be missing.

use super::widgets::{field, note, warning, was_entered};
use crate::report::ExportOptions;
use crate::store::{EXTENSION, Run};
use crate::ui::files::{Dialog, Task, typed_paths};
use crate::ui::state::State;
use egui::{Context, Modal, TextEdit};
use std::path::PathBuf;

struct Pending {
    /// As it was when the dialog opened.
    run: Run,
    options: ExportOptions,
    extension: &'static str,
    path: String,
    exists: bool,
    is_new: bool,
}

#[derive(Default)]
pub struct SaveDialog(Option<Pending>);

impl SaveDialog {
    pub fn open(&mut self, state: &mut State, extension: &'static str) {
        let step = state.selection().map(|(_, step)| step);
        let scale_matched = state.preferences.scale_matched;
        let options = ExportOptions { step, scale_matched, ..ExportOptions::default() };
        let folder =
            state.preferences.recent.first().and_then(|path| path.parent().map(PathBuf::from)).or_else(dirs::home_dir);
        let path = folder.unwrap_or_default().join(format!("run.{extension}")).to_string_lossy().into_owned();
        self.0 = state.current_run().map(|run| Pending { run, options, extension, path, exists: false, is_new: true });
    }

    pub fn is_open(&self) -> bool {
        self.0.is_some()
    }

    pub fn close(&mut self) {
        self.0 = None;
    }

    pub fn ask_to_replace(&mut self) {
        self.0.iter_mut().for_each(|pending| pending.exists = true);
    }

    pub fn write_to(&self, state: &mut State, mut path: PathBuf, mut replace: bool) {
        if let Some(Pending { run, options, extension, exists, .. }) = &self.0 {
            if !path.extension().is_some_and(|end| end.eq_ignore_ascii_case(extension)) {
                path.add_extension(extension);
                // A system dialog asked about another name.
                replace &= exists;
            }
            state.files.send(Task::Write { run: run.clone().into(), path, options: *options, replace });
        }
    }

    pub fn show(&mut self, context: &Context, state: &mut State) {
        let Some(pending) = &mut self.0 else { return };
        let mut write = false;
        let mut cancel = false;
        let modal = Modal::new(egui::Id::unique("save")).show(context, |ui| {
            ui.set_width(480.0);
            ui.heading(if pending.extension == EXTENSION {
                "Save the run".into()
            } else {
                format!("Export as {}", pending.extension.to_uppercase())
            });
            let typed =
                field(ui, TextEdit::singleline(&mut pending.path).desired_width(f32::INFINITY), "File to write");
            // A modal's first frame only measures it, and cannot give focus.
            if !ui.is_sizing_pass() && std::mem::take(&mut pending.is_new) {
                typed.request_focus();
            }
            pending.exists &= !typed.changed();
            if !pending.run.comparison.finished {
                note(ui, "The answer is not finished, and is written as far as it has come.");
            }
            if pending.exists {
                warning(ui, "That file exists.");
            }
            ui.horizontal(|ui| {
                write =
                    ui.button(if pending.exists { "Replace" } else { "Write" }).clicked() || was_entered(ui, &typed);
                if ui.button("Browse…").clicked() {
                    state.files.ask(Dialog::Save(format!("run.{}", pending.extension)));
                }
                cancel = ui.button("Close").clicked();
            });
        });
        let replace = pending.exists;
        if let Some(path) = typed_paths(&pending.path).pop().filter(|_| write) {
            self.write_to(state, path, replace);
        } else if cancel || modal.should_close() {
            self.close();
        }
    }
}
