//! Asks where to save or export. It has a path field, since a system's file dialog may be missing.

use super::figure_options::FigureOptions;
use super::widgets::{field, note, path_entered, warning};
use crate::figure::Format;
use crate::overwrite::Replace;
use crate::report::ExportOptions;
use crate::store::{EXTENSION, Run};
use crate::system;
use crate::ui::notices::Topic;
use crate::ui::paths::typed_paths;
use crate::ui::state::State;
use crate::ui::tasks::{Dialog, Task, Writable};
use egui::{Context, Modal, TextEdit, Ui};
use std::path::PathBuf;

/// As it was when the dialog opened.
enum Content {
    Run(Box<Run>, ExportOptions),
    Figure(FigureOptions),
}

struct Pending {
    content: Content,
    extension: &'static str,
    path: String,
    exists: bool,
    is_new: bool,
}

#[derive(Default)]
pub struct SaveDialog(Option<Pending>);

impl SaveDialog {
    fn open(&mut self, state: &mut State, content: Content, name: &str, extension: &'static str) {
        let folder = state.preferences.folder_to_write_in().or_else(dirs::home_dir).unwrap_or_default();
        let path = folder.join(format!("{name}.{extension}")).to_string_lossy().into_owned();
        state.notices.mended(Topic::Writing);
        self.0 = Some(Pending { content, extension, path, exists: false, is_new: true });
    }

    pub fn open_for_run(&mut self, state: &mut State, extension: &'static str) {
        let step = state.selection().map(|(_, step)| step);
        let options = ExportOptions { step, scale: state.preferences.scale(), ..ExportOptions::default() };
        if let Some(run) = state.current_run() {
            self.open(state, Content::Run(run.into(), options), "run", extension);
        }
    }

    pub fn open_for_view(&mut self, state: &mut State, format: Format) {
        self.open(state, Content::Figure(FigureOptions::of(state, format)), &state.view.to_string(), format.into());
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

    pub fn write_to(&self, state: &mut State, mut path: PathBuf, mut replace: Replace) {
        let Some(Pending { content, extension, exists, .. }) = &self.0 else { return };
        let names_a_format = matches!(content, Content::Figure(_)) && Format::of(&path).is_some();
        if !names_a_format && system::extension(&path) != *extension {
            path.add_extension(extension);
            // A system dialog asked about another name.
            if !exists {
                replace = Replace::OnlyOurs;
            }
        }
        let what = match content {
            Content::Run(run, options) => Writable::Run(run.clone(), options.clone()),
            Content::Figure(options) => {
                Writable::Figure(options.chosen(), state.preferences.figure_width, state.inputs.pictures.clone())
            }
        };
        state.files.send(Task::Write { what, path, replace });
    }

    pub fn show(&mut self, context: &Context, state: &mut State) {
        let Some(pending) = &mut self.0 else { return };
        let modal = Modal::new(egui::Id::unique("save")).show(context, |ui| pending.show(ui, state));
        let replace = if pending.exists { Replace::Anything } else { Replace::OnlyOurs };
        match typed_paths(&pending.path).pop().filter(|_| modal.inner) {
            Some(path) => self.write_to(state, path, replace),
            None if modal.should_close() => {
                state.notices.mended(Topic::Writing);
                self.close();
            }
            None => {}
        }
    }
}

impl Pending {
    /// Returns whether to write.
    fn show(&mut self, ui: &mut Ui, state: &mut State) -> bool {
        ui.set_width(match &self.content {
            Content::Figure(options) => options.dialog_width(ui),
            Content::Run(..) => 480.0,
        });
        ui.heading(if self.extension == EXTENSION {
            "Save the run".into()
        } else {
            format!("Export as {}", self.extension.to_uppercase())
        });
        match &mut self.content {
            Content::Figure(options) => options.show(ui, state),
            Content::Run(run, _) if !run.comparison.finished => {
                _ = note(ui, "The answer is not finished, and is written as far as it has come.")
            }
            Content::Run(..) => {}
        }
        let typed = field(ui, TextEdit::singleline(&mut self.path).desired_width(f32::INFINITY), "File to write");
        // A modal's first frame only measures it, and cannot give focus.
        if !ui.is_sizing_pass() && std::mem::take(&mut self.is_new) {
            typed.request_focus();
        }
        if typed.changed() {
            self.exists = false;
            state.notices.mended(Topic::Writing);
        }
        let buttons = ui.horizontal_wrapped(|ui| {
            let write = ui.button(if self.exists { "Replace" } else { "Write" }).clicked() || path_entered(ui, &typed);
            if ui.button("Browse…").clicked() {
                let name = typed_paths(&self.path).pop().and_then(|path| Some(path.file_name()?.display().to_string()));
                state.ask(Dialog::Save(name.unwrap_or_default()));
            }
            if ui.button("Close").clicked() {
                ui.close();
            }
            state
                .notices
                .about(Topic::Writing)
                .chain(self.exists.then_some("That file exists."))
                .for_each(|text| warning(ui, text));
            write
        });
        buttons.inner
    }
}
