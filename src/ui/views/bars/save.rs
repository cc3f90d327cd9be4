//! Asks where to save or export. It has a path field, since a system's file dialog may be missing.

use super::figure_options::FigureOptions;
use crate::figure::Format;
use crate::overwrite::Replace;
use crate::report::ExportOptions;
use crate::store::{EXTENSION, Run};
use crate::system;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::disk::{Dialog, DiskTask, Writable, typed_paths};
use crate::ui::drawing::{line_field, main_button, note, path_entered, warning};
use crate::ui::state::{Editor, Topic};
use egui::{Context, Modal, Ui};
use std::path::PathBuf;

/// What is to be written, as it was when the dialog opened.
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
    fn open(&mut self, context: &ViewContext, content: Content, name: &str, extension: &'static str) {
        let folder = context.editor.preferences.folder_to_write_in().or_else(dirs::home_dir).unwrap_or_default();
        let path = folder.join(format!("{name}.{extension}")).to_string_lossy().into_owned();
        self.0 = Some(Pending { content, extension, path, exists: false, is_new: true });
    }

    pub fn open_for_run(&mut self, context: &ViewContext, extension: &'static str) {
        let options = ExportOptions { scale: context.editor.preferences.scale(), ..ExportOptions::default() };
        if let Some(run) = context.results.current_run() {
            self.open(context, Content::Run(run.into(), options), "run", extension);
        }
    }

    pub fn open_for_view(&mut self, context: &ViewContext, format: Format) {
        let content = Content::Figure(FigureOptions::of(context, format));
        self.open(context, content, &context.screen.view.to_string(), format.into());
    }

    pub fn is_open(&self) -> bool {
        self.0.is_some()
    }

    pub fn close(&mut self) {
        self.0 = None;
    }

    pub fn ask_to_replace(&mut self) {
        if let Some(pending) = &mut self.0 {
            pending.exists = true;
        }
    }

    pub fn write_to(&self, context: &ViewContext, mut path: PathBuf, mut replace: Replace) {
        let Some(Pending { content, extension, exists, .. }) = &self.0 else { return };
        let names_a_format = matches!(content, Content::Figure(_)) && Format::of(&path).is_some();
        if !names_a_format && system::extension(&path) != *extension {
            path.add_extension(extension);
            // A system dialog asked about another name.
            if !exists {
                replace = Replace::OnlyOurs;
            }
        }
        let Editor { preferences, inputs, .. } = context.editor;
        let what = match content {
            Content::Run(run, options) => Writable::Run(run.clone(), options.clone()),
            Content::Figure(options) => {
                Writable::Figure(options.chosen(), preferences.figure_width, inputs.pictures.clone())
            }
        };
        context.send(Command::Disk(DiskTask::Write { what, path, replace }));
    }

    pub fn show(&mut self, window: &Context, context: &ViewContext) {
        let Some(pending) = &mut self.0 else { return };
        let modal = Modal::new(egui::Id::unique("save")).show(window, |ui| pending.show(ui, context));
        let replace = if pending.exists { Replace::Anything } else { Replace::OnlyOurs };
        match typed_paths(&pending.path).pop().filter(|_| modal.inner) {
            Some(path) => self.write_to(context, path, replace),
            None if modal.should_close() => {
                context.send(Command::ClearProblems(Topic::Writing));
                self.close();
            }
            None => {}
        }
    }
}

impl Pending {
    /// Returns whether to write.
    fn show(&mut self, ui: &mut Ui, context: &ViewContext) -> bool {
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
            Content::Figure(options) => options.show(ui, context),
            Content::Run(run, _) if !run.comparison.finished => {
                _ = note(ui, "The answer is not finished, and is written as far as it has come.")
            }
            Content::Run(..) => {}
        }
        let typed = line_field(ui, &mut self.path, "", f32::INFINITY, "File to write");
        // A modal's first frame only measures it, and cannot give focus.
        if !ui.is_sizing_pass() && std::mem::take(&mut self.is_new) {
            typed.request_focus();
        }
        if typed.changed() {
            self.exists = false;
            context.send(Command::ClearProblems(Topic::Writing));
        }
        let buttons = ui.horizontal_wrapped(|ui| {
            let write = ui.add(main_button(ui, if self.exists { "Replace" } else { "Write" })).clicked()
                || path_entered(ui, &typed);
            if ui.button("Browse…").clicked() {
                let name = typed_paths(&self.path).pop().and_then(|path| Some(path.file_name()?.display().to_string()));
                context.send(Command::Ask(Dialog::Save(name.unwrap_or_default())));
            }
            if ui.button("Close").clicked() {
                ui.close();
            }
            for text in context.notices.about(Topic::Writing).chain(self.exists.then_some("That file exists.")) {
                warning(ui, text);
            }
            write
        });
        buttons.inner
    }
}
