//! A data set's first rows as the model will get them, before a run.

use crate::batch::eval::{EvalRequest, RowContent};
use crate::system::counted;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::disk::{DiskTask, PreviewOfData};
use crate::ui::drawing::{note, quoting_label, warning};
use egui::{Image, Label, RichText, TextStyle, TextureHandle, Ui, vec2};

/// The window reads no further, so that a large data set opens at once. A run's report covers all.
const SURVEYED_ROWS: usize = 200;
const THUMBNAIL_EDGE: f32 = 64.0;

#[derive(Default)]
pub struct DataPreview {
    /// The last request that was sent to the files' thread.
    asked: Option<EvalRequest>,
    answer: Option<PreviewOfData>,
    is_waiting: bool,
}

impl DataPreview {
    pub fn receive(&mut self, answer: PreviewOfData) {
        self.is_waiting = false;
        self.answer = Some(answer);
    }

    /// The file may have changed.
    pub fn forget(&mut self) {
        self.asked = None;
        self.answer = None;
    }

    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext, request: EvalRequest) {
        let limit = request.limit.unwrap_or(SURVEYED_ROWS).min(SURVEYED_ROWS);
        let request = EvalRequest { limit: Some(limit), ..request };
        // One at a time, since typing a category changes the request with each letter.
        if !self.is_waiting && self.asked.as_ref() != Some(&request) {
            context.send(Command::Disk(DiskTask::PreviewData(request.clone().into())));
            self.asked = Some(request);
            self.is_waiting = true;
        }
        ui.strong("The first rows, as the model will get them");
        let Some(PreviewOfData { preview, thumbnails }) = &self.answer else {
            note(ui, "Reading the rows…");
            return;
        };
        let preview = match preview {
            Ok(preview) => preview,
            Err(cause) => return warning(ui, cause.to_string()),
        };
        for text in preview.warnings() {
            warning(ui, text);
        }
        let extent = if preview.survey.rows == SURVEYED_ROWS { "The first" } else { "All" };
        let checked = format!("{extent} {} checked.", counted(preview.survey.rows, "row"));
        note(ui, [vec![checked], preview.notes()].concat().join(" "));
        for (row, thumbnails) in preview.rows.iter().zip(thumbnails) {
            ui.separator();
            ui.add(Label::new(RichText::new(row.title()).strong()).truncate());
            match &row.content {
                Ok(content) => show_row(ui, content, thumbnails),
                Err(cause) => warning(ui, format!("Bad row. {}: {cause}", row.place)),
            }
        }
    }
}

fn show_row(ui: &mut Ui, RowContent { pictures, system, questions }: &RowContent, thumbnails: &[TextureHandle]) {
    ui.horizontal_wrapped(|ui| {
        ui.set_row_height(THUMBNAIL_EDGE);
        for ((picture, thumbnail), number) in pictures.iter().zip(thumbnails).zip(1..) {
            ui.label(number.to_string());
            let image = Image::new(thumbnail).fit_to_exact_size(vec2(2.0 * THUMBNAIL_EDGE, THUMBNAIL_EDGE));
            ui.add(image.alt_text(&picture.name)).on_hover_text(&picture.name);
        }
    });
    if let Some(system) = system {
        note(ui, format!("System prompt: {system}"));
    }
    for side_by_side in questions.chunks(2) {
        ui.columns(side_by_side.len(), |columns| {
            for (ui, asked) in columns.iter_mut().zip(side_by_side) {
                ui.vertical(|ui| {
                    asked.shown_alone(pictures.len()).map(|shown| note(ui, format!("With {shown}")));
                    quoting_label(ui, &asked.prompt, TextStyle::Body, ui.visuals().text_color());
                    let right = format!("Right: {}", asked.right_text());
                    quoting_label(ui, &right, TextStyle::Body, ui.visuals().strong_text_color());
                });
            }
        });
    }
}
