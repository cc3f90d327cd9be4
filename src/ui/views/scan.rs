//! Scans a folder of unlabelled photos, and lists its pairs by their leak.

use super::widgets::{field, named, note, paint_preview, path_field, warning};
use crate::batch::scan::{Scan, ScanRequest, ScannedPair};
use crate::service::LongRun;
use crate::ui::files::{Dialog, Task, typed_paths};
use crate::ui::state::State;
use egui::{Align2, Button, DragValue, FontId, Rect, Role, ScrollArea, Sense, TextEdit, Ui, Vec2, vec2};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const ROW_HEIGHT: f32 = 78.0;
const SHARE_WIDTH: f32 = 84.0;
const PHOTO: Vec2 = vec2(92.0, 70.0);

#[derive(Default)]
pub struct ScanView {
    path: String,
    /// The folder to scan, with its number of photos.
    photos: Option<(PathBuf, usize)>,
    out: String,
    /// 0 is two for each photo.
    pairs: usize,
    scan: Option<Arc<Scan>>,
}

impl ScanView {
    pub fn open_photos(&mut self, folder: &Path, count: usize) {
        let folder = std::path::absolute(folder).unwrap_or(folder.to_owned());
        let name = folder.file_name().unwrap_or_default().display();
        self.out = folder.with_file_name(format!("{name}-scan")).display().to_string();
        self.photos = Some((folder, count));
        self.scan = None;
    }

    pub fn open(&mut self, scan: Arc<Scan>) {
        if !self.is_about(&scan.folder) {
            let images = &scan.plan.images;
            self.photos =
                images.first().and_then(|image| image.parent()).map(|folder| (folder.to_owned(), images.len()));
            self.out = scan.folder.display().to_string();
        }
        self.scan = Some(scan);
    }

    pub fn is_about(&self, folder: &Path) -> bool {
        typed_paths(&self.out) == [folder]
    }

    pub fn show(&mut self, ui: &mut Ui, state: &mut State) {
        ui.horizontal(|ui| {
            ui.heading("Scan");
            if let Some(path) = path_field(
                ui,
                &mut self.path,
                "A folder of photos, or of an earlier scan; then Enter",
                "Photos or scan",
            ) {
                state.files.send(Task::OpenForScan(path));
            }
            if ui.button("Folder…").clicked() {
                state.files.ask(Dialog::PhotoFolder);
            }
        });
        note(
            ui,
            "The model drafts a caption for each photo, and is then asked about it beside the photo that is most like it and the one that is least.",
        );
        self.setup(ui, state);
        let Some(scan) = self.scan.clone() else { return };
        ui.separator();
        ui.label(scan.summary());
        note(ui, format!("{}. {} Click a pair to open it in Compare.", scan.plan.model, Scan::HOW_TO_READ));
        scan.bad_photos().into_iter().take(5).for_each(|cause| warning(ui, format!("Skipped: {cause}")));
        ui.spacing_mut().item_spacing.y = 0.0;
        let list = ScrollArea::vertical().id_salt("pairs").min_scrolled_height(240.0);
        list.show_rows(ui, ROW_HEIGHT, scan.pairs.len(), |ui, visible| {
            for rank in visible {
                if show_pair(ui, state, &scan, rank) {
                    state.files.send(Task::OpenScanned(scan.clone(), rank));
                }
            }
        });
    }

    fn setup(&mut self, ui: &mut Ui, state: &mut State) {
        let Some((folder, count)) = &self.photos else { return };
        ui.horizontal(|ui| {
            ui.label(format!("Folder “{}”, photos: {count}.", folder.file_name().unwrap_or_default().display()));
            let label = ui.label("Most pairs");
            let shown = |pairs: f64, _| if pairs == 0.0 { (2 * count).to_string() } else { pairs.to_string() };
            ui.add(DragValue::new(&mut self.pairs).range(0..=2 * count).custom_formatter(shown)).labelled_by(label.id);
            let button = ui.add_enabled(state.service.background.is_none(), Button::new("Scan the photos"));
            let pressed = button
                .on_hover_text(
                    "With the model, the system prompt and the detail on the left. A scan that was stopped resumes.",
                )
                .clicked();
            ui.label("into");
            field(ui, TextEdit::singleline(&mut self.out).desired_width(f32::INFINITY), "Scan folder");
            if let Some(out) = typed_paths(&self.out).pop().filter(|_| pressed) {
                let pairs = Some(self.pairs).filter(|&pairs| pairs > 0);
                let request = ScanRequest { folder: folder.clone(), out, pairs, system: state.inputs.system.clone() };
                state.start_background(LongRun::scan(request), state.settings());
            }
        });
    }
}

/// Returns whether it was clicked.
fn show_pair(ui: &mut Ui, state: &mut State, scan: &Scan, rank: usize) -> bool {
    let ScannedPair { candidate, leak, answers } = &scan.pairs[rank];
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::click());
    let painter = ui.painter_at(rect);
    let (ink, weak) = (ui.visuals().text_color(), ui.visuals().weak_text_color());
    let is_pointed_at = response.hovered() || response.has_focus();
    if is_pointed_at || rank.is_multiple_of(2) {
        painter.rect_filled(rect, 0.0, ink.gamma_multiply(if is_pointed_at { 0.2 } else { 0.05 }));
    }
    let share = leak.share().map_or("no L".into(), |share| format!("L {share:.1}"));
    let middle = rect.left_center() + vec2(SHARE_WIDTH / 2.0, 0.0);
    painter.text(middle, Align2::CENTER_BOTTOM, &share, FontId::proportional(17.0), ink);
    painter.text(middle, Align2::CENTER_TOP, format!("{} pair", candidate.distance), FontId::proportional(11.5), weak);
    let text_left = rect.left() + SHARE_WIDTH + 2.0 * PHOTO.x + 16.0;
    for (place, ordinal) in ["first", "second"].into_iter().enumerate() {
        let corner = rect.min + vec2(SHARE_WIDTH + (PHOTO.x + 4.0) * place as f32, 4.0);
        paint_preview(ui, state, Rect::from_min_size(corner, PHOTO), &scan.plan.images[candidate.photos[place]]);
        let answer = &answers[place];
        let top = egui::pos2(text_left, rect.top() + 5.0 + 35.0 * place as f32);
        let said = format!("On the {ordinal}: {}", answer.text.replace('\n', " "));
        painter.text(top, Align2::LEFT_TOP, said, FontId::proportional(13.0), ink);
        let (leaked, tone) = match &answer.leaked_words[..] {
            [] => ("No word from the other photo.".into(), weak),
            words => (format!("From the other photo: {}", words.join(", ")), ui.visuals().warn_fg_color),
        };
        painter.text(top + vec2(0.0, 16.0), Align2::LEFT_TOP, leaked, FontId::proportional(12.0), tone);
    }
    let [first, second] =
        candidate.photos.map(|photo| format!("{} ({})", scan.name(photo), scan.photos[photo].caption));
    let hint = format!("{first}\n{}\n\n{second}\n{}", answers[0].text, answers[1].text);
    named(response, Role::Button, format!("Open pair {}: {share}, {first} and {second}", rank + 1))
        .on_hover_text(hint)
        .clicked()
}
