//! The prompt's images: add, enlarge, reorder, remove.

use super::pages::PagePicker;
use crate::figure::Style;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::disk::{Dialog, DiskTask};
use crate::ui::drawing::{GAP, RADIUS, colour, line_field, named, palette, path_entered, shortcut, thumbnail};
use egui::{Align2, Color32, Context, CursorIcon, FontId, Rect, Role, ScrollArea, Sense, StrokeKind, Ui, Vec2, vec2};

const REMOVER: f32 = 16.0;

#[derive(Default)]
pub struct Images {
    path: String,
    /// The path that is being opened.
    entered: Option<String>,
    pages: PagePicker,
}

impl Images {
    /// A path leaves its field only once it has been opened.
    pub fn finish_opening(&mut self, is_sound: bool) {
        if self.entered.take().is_some_and(|entered| is_sound && entered == self.path) {
            self.path.clear();
        }
    }

    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext) {
        let count = context.editor.inputs.pictures.len();
        let per_row = if count > 2 { 3 } else { 2 };
        ScrollArea::vertical().id_salt("images").max_height(176.0).auto_shrink([false, true]).show(ui, |ui| {
            let width = (ui.available_width() + GAP) / per_row as f32 - GAP;
            for first in (0..count).step_by(per_row) {
                ui.horizontal(|ui| {
                    for index in first..count.min(first + per_row) {
                        card(ui, context, index, vec2(width, 0.62 * width).floor());
                    }
                });
            }
        });
        self.pages.show(ui, context);
        ui.horizontal(|ui| {
            let add_help = format!(
                "Choose images, a PDF, a chat request or a run file ({}). Or drop them here.",
                shortcut(ui, "O")
            );
            if ui.button("Add…").on_hover_text(add_help).clicked() {
                context.send(Command::Ask(Dialog::Open));
            }
            let help = format!("Add the image, files or chat request on the clipboard ({}).", shortcut(ui, "V"));
            if ui.button("Paste").on_hover_text(help).clicked() {
                context.send(Command::Disk(DiskTask::Paste));
            }
            let typed = line_field(ui, &mut self.path, "or a path", f32::INFINITY, "Path");
            if path_entered(ui, &typed) {
                context.send(Command::Disk(DiskTask::OpenTyped(self.path.clone())));
                self.entered = Some(self.path.clone());
            }
        });
    }
}

fn card(ui: &mut Ui, context: &ViewContext, index: usize, size: Vec2) {
    let pictures = &context.editor.inputs.pictures;
    let (picture, number) = (&pictures[index], index + 1);
    let rect = thumbnail(ui, context, size, picture, index).rect;
    let response = ui.interact(rect, ui.scope_id().with(("card", index)), Sense::click_and_drag());
    let response = named(response, Role::Button, format!("Enlarge image {number}"))
        .on_hover_text(format!("{}. Click to enlarge it, or drag it to another place.", picture.name))
        .on_hover_cursor(CursorIcon::Grab);
    if response.clicked() {
        context.send(Command::Enlarge(index));
    }
    response.dnd_set_drag_payload(index);
    let is_other = |from: &std::sync::Arc<usize>| **from != index && **from < pictures.len();
    let is_target = response.dnd_hover_payload().is_some_and(|from| is_other(&from));
    if is_target || response.has_focus() {
        ui.painter().rect_stroke(rect, RADIUS, (2.0, ui.visuals().strong_text_color()), StrokeKind::Inside);
    }
    if response.dragged() {
        ui.painter().rect_filled(rect, 0.0, ui.visuals().panel_fill.gamma_multiply(0.6));
    }
    if let Some(from) = response.dnd_release_payload().filter(is_other) {
        context.send(Command::MoveImage { from: *from, to: index });
    }
    // Under the image's number, where it hides nothing.
    let remover = Rect::from_min_size(rect.min + vec2(0.0, REMOVER + 2.0), Vec2::splat(REMOVER));
    let name = format!("Remove image {number}");
    let button = named(ui.interact(remover, response.id.with("remove"), Sense::click()), Role::Button, &name);
    if button.hovered() || button.has_focus() {
        ui.painter().rect_filled(remover, RADIUS, colour(palette(ui).control));
    }
    let sign = FontId::proportional(Style::LARGE.size);
    ui.painter().text(remover.center(), Align2::CENTER_CENTER, "×", sign, ui.visuals().text_color());
    if button.on_hover_text(name).clicked() {
        context.send(Command::RemoveImage(index));
    }
}

pub fn drop_hint(context: &Context) {
    if context.input(|input| !input.raw.hovered_files.is_empty()) {
        let painter = context.layer_painter(egui::LayerId::new(egui::Order::Foreground, egui::Id::unique("drop")));
        let rect = context.content_rect();
        painter.rect_filled(rect, 0.0, Color32::from_black_alpha(170));
        painter.text(
            rect.center(),
            Align2::CENTER_CENTER,
            "Drop to add",
            FontId::proportional(Style::FIGURE.size),
            Color32::WHITE,
        );
    }
}
