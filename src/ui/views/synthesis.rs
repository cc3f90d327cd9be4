//! Training data: run the synthesis, see its image graph, and review its records.

use super::widgets::{field, named, note, paint_preview, path_field, warning};
use crate::batch::synth::{Record, SynthRequest, Synthesis};
use crate::service::LongRun;
use crate::ui::files::{Task, typed_paths};
use crate::ui::state::State;
use egui::{Button, Label, Rect, RichText, Role, Sense, StrokeKind, TextEdit, Ui, Vec2};
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

const PAGE_RECORDS: usize = 8;
/// With more images, the graph shows those of the records on this page.
const MAX_NODES: usize = 32;
const GRAPH_EDGE: f32 = 380.0;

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
            let images = synthesis.plan.images.first().and_then(|image| image.parent()).unwrap_or(Path::new(""));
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

    pub fn is_about(&self, folder: &Path) -> bool {
        typed_paths(&self.out) == [folder] || self.synthesis.as_ref().is_some_and(|shown| shown.folder == folder)
    }

    pub fn show(&mut self, ui: &mut Ui, state: &mut State) {
        note(
            ui,
            "Has the model write chains to train on, from a folder of related images. Enter an earlier output folder to review it.",
        );
        ui.horizontal(|ui| {
            field(
                ui,
                TextEdit::singleline(&mut self.images).hint_text("A folder of images").desired_width(170.0),
                "Folder of images",
            );
            if let Some(path) = path_field(ui, &mut self.out, "The output folder", "Output folder") {
                state.files.send(Task::OpenFolder(path));
            }
            let label = ui.label("Records").on_hover_text("How many to keep. Auto is one for each image.");
            let count = egui::DragValue::new(&mut self.count)
                .custom_formatter(|count, _| if count == 0.0 { "auto".into() } else { count.to_string() });
            ui.add(count).labelled_by(label.id);
            let folders = typed_paths(&self.images).pop().zip(typed_paths(&self.out).pop());
            let button =
                ui.add_enabled(folders.is_some() && state.service.background.is_none(), Button::new("Synthesise"));
            if let Some((folder, out)) = folders.filter(|_| button.clicked()) {
                let request = SynthRequest {
                    folder,
                    out,
                    count: Some(self.count).filter(|&count| count > 0),
                    settings: state.settings(),
                };
                state.start_background(LongRun::synthesise(request), state.settings());
            }
        });
        let Some(synthesis) = self.synthesis.clone() else { return };
        ui.label(synthesis.summary());
        note(
            ui,
            format!(
                "Written by {} with seed {}. Some records will be wrong: reject those, and the training files follow.",
                synthesis.plan.model.label(),
                synthesis.plan.settings.seed
            ),
        );
        synthesis.bad_images().into_iter().take(5).for_each(|cause| warning(ui, format!("Skipped: {cause}")));
        let listed: Vec<&Record> =
            synthesis.records.iter().filter(|record| self.shows_dropped || record.dropped.is_none()).collect();
        let pages = listed.len().div_ceil(PAGE_RECORDS).max(1);
        self.page = self.page.min(pages - 1);
        let page = listed.chunks(PAGE_RECORDS).nth(self.page).unwrap_or_default();
        ui.horizontal_top(|ui| {
            ui.vertical(|ui| self.graph(ui, state, &synthesis, page));
            ui.vertical(|ui| {
                ui.horizontal(|ui| {
                    self.page -= usize::from(ui.add_enabled(self.page > 0, Button::new("Previous")).clicked());
                    ui.label(format!("Page {} of {pages}", self.page + 1));
                    self.page += usize::from(ui.add_enabled(self.page + 1 < pages, Button::new("Next")).clicked());
                    ui.checkbox(&mut self.shows_dropped, "Show dropped records");
                });
                self.path.clear();
                for record in page {
                    let card = ui.group(|ui| self.record(ui, state, &synthesis, record));
                    if card.response.contains_pointer() {
                        self.path.clone_from(&record.images);
                    }
                }
            });
        });
    }

    fn graph(&mut self, ui: &mut Ui, state: &mut State, synthesis: &Synthesis, page: &[&Record]) {
        let images = &synthesis.plan.images;
        let is_whole = synthesis.plan.images.len() <= MAX_NODES;
        let nodes: BTreeSet<usize> = if is_whole {
            (0..images.len()).collect()
        } else {
            page.iter().flat_map(|record| record.images.clone()).collect()
        };
        let (area, _) = ui.allocate_exact_size(Vec2::splat(GRAPH_EDGE), Sense::hover());
        let side = (2.4 * GRAPH_EDGE / nodes.len().max(1) as f32).min(64.0);
        let place = |image: usize| {
            let turn = nodes.iter().position(|&node| node == image)? as f32 / nodes.len() as f32;
            Some(area.center() + Vec2::angled(std::f32::consts::TAU * (turn - 0.25)) * (GRAPH_EDGE - side) / 2.0)
        };
        let faint = ui.visuals().weak_text_color();
        let strong = ui.visuals().hyperlink_color;
        for pair in
            synthesis.connections.iter().filter(|connection| connection.connected).map(|connection| connection.pair)
        {
            let is_on_path = self.path.windows(2).any(|edge| pair.iter().all(|image| edge.contains(image)));
            if let [Some(from), Some(to)] = pair.map(place) {
                ui.painter().line_segment([from, to], if is_on_path { (3.0, strong) } else { (1.0, faint) });
            }
        }
        for (image, centre) in nodes.iter().filter_map(|&image| Some((image, place(image)?))) {
            let rect = Rect::from_center_size(centre, Vec2::splat(side));
            paint_preview(ui, state, rect, &images[image]);
            if self.path.contains(&image) {
                ui.painter().rect_stroke(rect, 0.0, (2.0, strong), StrokeKind::Outside);
            }
            let name = format!("{} in the graph", images[image].file_name().unwrap_or_default().display());
            named(ui.interact(rect, ui.scope_id().with(image), Sense::hover()), Role::Image, &name).on_hover_ui(|ui| {
                ui.strong(&name);
                synthesis.profiles.get(image).inspect(|profile| _ = ui.label(profile.text()));
                for related in synthesis.relations.iter().filter(|related| related.pair.contains(&image)) {
                    let [first, second] = related
                        .pair
                        .map(|image| images.get(image).and_then(|path| path.file_name()).unwrap_or_default().display());
                    note(ui, format!("{first} and {second}: {}", related.text()));
                }
            });
        }
        ui.set_max_width(GRAPH_EDGE);
        note(
            ui,
            format!(
                "Lines join connected images{}. Point at an image for its profile, or at a record for its path.",
                if is_whole { "" } else { ", among those on this page" }
            ),
        );
    }

    fn record(&mut self, ui: &mut Ui, state: &mut State, synthesis: &Synthesis, record: &Record) {
        ui.set_width(ui.available_width());
        let is_rejected = synthesis.rejected.contains(&record.id);
        ui.horizontal(|ui| {
            for &image in &record.images {
                let (rect, _) = ui.allocate_exact_size(Vec2::splat(64.0), Sense::hover());
                paint_preview(ui, state, rect, &synthesis.plan.images[image]);
            }
            let action = if is_rejected { "Restore" } else { "Reject" };
            match record.dropped {
                Some(reason) => warning(ui, format!("Dropped as {reason}")),
                None if named(ui.button(action), Role::Button, format!("{action} record {}", record.id)).clicked() => {
                    state.files.send(Task::Review {
                        folder: synthesis.folder.clone(),
                        record: record.id,
                        rejected: !is_rejected,
                    });
                }
                None => {}
            }
        });
        let styled = |text: String| if is_rejected { RichText::new(text).strikethrough() } else { RichText::new(text) };
        ui.add(Label::new(styled(record.question.clone()).strong()).wrap());
        for step in &record.steps {
            ui.add(
                Label::new(
                    styled(format!("Image {}: {} {}", step.image_list(), step.question, step.answer)).small().weak(),
                )
                .wrap(),
            );
        }
        ui.add(Label::new(styled(record.answer.clone())).wrap());
    }
}
