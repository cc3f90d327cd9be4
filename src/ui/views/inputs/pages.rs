//! Chooses the pages of a PDF or a TIFF, or the frames of a video, that are among the images.

use crate::picture::is_video;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::disk::DiskTask;
use crate::ui::drawing::{line_field, path_entered};
use egui::{Label, Ui};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

#[derive(Default)]
pub struct PagePicker {
    /// What was typed for each file.
    typed: BTreeMap<PathBuf, String>,
}

impl PagePicker {
    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext) {
        let files =
            BTreeSet::from_iter(context.editor.inputs.pictures.iter().filter_map(|picture| picture.paged_file()));
        self.typed.retain(|file, _| files.contains(file));
        for file in files {
            let (what, hint) =
                if is_video(&file) { ("Seconds", "0.5,2-6, then Enter") } else { ("Pages", "1,3-5, then Enter") };
            let name = format!("{what} of {}", file.file_name().unwrap_or_default().display());
            let typed = self.typed.entry(file.clone()).or_default();
            ui.horizontal(|ui| {
                ui.scope(|ui| {
                    ui.set_max_width(160.0);
                    ui.add(Label::new(&name).truncate());
                });
                let field = line_field(ui, typed, hint, f32::INFINITY, &name);
                if path_entered(ui, &field) {
                    context.send(Command::Disk(DiskTask::ChoosePages(file, typed.clone())));
                }
            });
        }
    }
}
