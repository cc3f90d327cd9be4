//! Training data: run the synthesis, see its image graph, and review its records.

use crate::batch::synth::{Record, SynthRequest, Synthesis};
use crate::overwrite::Replace;
use crate::report::CommandLine;
use crate::report::figures::{Graph, record_chart, synthesis_heading};
use crate::service::LongRun;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::disk::{DiskTask, typed_paths};
use crate::ui::drawing::{empty_state, line_field, named_button, note, pager, path_field, present};
use crate::ui::views::bars::place::{long_run_button, long_run_note};
use egui::Ui;
use std::path::Path;
use std::sync::Arc;

const PAGE_RECORDS: usize = 8;
const GRAPH_WIDTH: f32 = 340.0;

#[derive(Default)]
pub struct SynthesisView {
    images: String,
    out: String,
    /// 0 is one for each image.
    count: usize,
    synthesis: Option<Arc<Synthesis>>,
    page: usize,
    shows_dropped: bool,
    /// The images of the record under the pointer.
    path: Vec<usize>,
}

impl SynthesisView {
    pub fn open(&mut self, synthesis: Arc<Synthesis>) {
        if self.synthesis.as_ref().is_none_or(|old| old.folder != synthesis.folder) {
            let images = synthesis.plan.photos.paths.first().and_then(|image| image.parent()).unwrap_or(Path::new(""));
            let images = std::env::current_dir()
                .ok()
                .and_then(|here| images.strip_prefix(here).ok())
                .filter(|rest| *rest != "")
                .unwrap_or(images);
            self.images = images.display().to_string();
            self.out = synthesis.folder.display().to_string();
        }
        self.synthesis = Some(synthesis);
    }

    pub fn folder(&self) -> Option<&Path> {
        self.synthesis.as_ref().map(|synthesis| &*synthesis.folder)
    }

    pub fn is_about(&self, folder: &Path) -> bool {
        typed_paths(&self.out) == [folder] || self.synthesis.as_ref().is_some_and(|shown| shown.folder == folder)
    }

    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext) {
        ui.horizontal_wrapped(|ui| {
            line_field(ui, &mut self.images, "A folder of images", 170.0, "Folder of images");
            if let Some(path) = path_field(ui, &mut self.out, "The output folder", "Output folder") {
                context.send(Command::Disk(DiskTask::OpenFolder(path)));
            }
            let label = ui.label("Records").on_hover_text("How many to keep. Auto is one for each image.");
            let count = egui::DragValue::new(&mut self.count)
                .custom_formatter(|count, _| if count == 0.0 { "auto".into() } else { count.to_string() });
            ui.add(count).labelled_by(label.id);
            let folders = typed_paths(&self.images).pop().zip(typed_paths(&self.out).pop());
            let button = ui.add_enabled_ui(folders.is_some(), |ui| long_run_button(ui, context, "Synthesise")).inner;
            if let Some((folder, out)) = folders.filter(|_| button.clicked()) {
                let request = SynthRequest {
                    folder,
                    out,
                    count: Some(self.count).filter(|&count| count > 0),
                    settings: context.editor.settings(),
                    replace: Replace::OnlyOurs,
                };
                context.send(Command::StartLongRun(LongRun::synthesise(request), context.editor.settings()));
            }
        });
        long_run_note(ui, context, "synth");
        let Some(synthesis) = self.synthesis.clone() else {
            let next_step = "Give a folder of related images and one for the output, and press Synthesise. Or enter an earlier \
                output folder to review it.";
            return empty_state(ui, "Have the model write chains to train on", next_step);
        };
        present(ui, context, "summary", synthesis_heading(&synthesis));
        context.sheet().commands.push(CommandLine::synthesis(&synthesis));
        self.review(ui, context, &synthesis);
    }

    fn review(&mut self, ui: &mut Ui, context: &ViewContext, synthesis: &Arc<Synthesis>) {
        let listed: Vec<&Record> =
            synthesis.records.iter().filter(|record| self.shows_dropped || record.dropped.is_none()).collect();
        let page = ui.horizontal_wrapped(|ui| {
            let page = pager(ui, &mut self.page, listed.len(), PAGE_RECORDS);
            ui.checkbox(&mut self.shows_dropped, "Show dropped records");
            note(ui, "Reject the wrong ones, and the training files follow.");
            &listed[page]
        });
        ui.horizontal_top(|ui| {
            ui.vertical(|ui| {
                ui.set_width(GRAPH_WIDTH);
                let graph = Graph::new(synthesis.clone(), page.inner, std::mem::take(&mut self.path));
                present(ui, context, "graph", graph);
                note(ui, "Point at an image for its profile, or at a record for its path.");
            });
            ui.vertical(|ui| {
                for record in page.inner {
                    if ui.group(|ui| show_record(ui, context, synthesis, record)).response.contains_pointer() {
                        self.path.clone_from(&record.images);
                    }
                }
            });
        });
    }
}

fn show_record(ui: &mut Ui, context: &ViewContext, synthesis: &Synthesis, record: &Record) {
    present(ui, context, "records", record_chart(synthesis, record));
    let is_rejected = synthesis.rejected.contains(&record.id);
    let action = if is_rejected { "Restore" } else { "Reject" };
    if record.dropped.is_none() && named_button(ui, action, format!("{action} record {}", record.id)).clicked() {
        context.send(Command::Disk(DiskTask::Review {
            folder: synthesis.folder.clone(),
            record: record.id,
            rejected: !is_rejected,
        }));
    }
}
