//! The prompt's images: add, reorder, remove.

use super::pages::PagePicker;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::disk::{Dialog, DiskTask};
use crate::ui::drawing::{line_field, named, note, path_entered, shortcut, thumbnail};
use egui::{Align2, Button, Color32, Context, FontId, Role, ScrollArea, Sense, Ui, vec2};

const PER_ROW: usize = 3;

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
        ui.add_space(4.0);
        let count = context.editor.inputs.pictures.len();
        ScrollArea::vertical().id_salt("images").max_height(176.0).auto_shrink([false, true]).show(ui, |ui| {
            for first in (0..count).step_by(PER_ROW) {
                ui.horizontal(|ui| {
                    for index in first..count.min(first + PER_ROW) {
                        ui.vertical(|ui| card(ui, context, index));
                    }
                });
            }
        });
        self.pages.show(ui, context);
        ui.horizontal(|ui| {
            if ui.button("Add…").on_hover_text(format!("Choose images ({}).", shortcut(ui, "O"))).clicked() {
                context.send(Command::Ask(Dialog::Open));
            }
            let help = format!("Add the image, files or chat request on the clipboard ({}).", shortcut(ui, "V"));
            if ui.button("Paste").on_hover_text(help).clicked() {
                context.send(Command::Disk(DiskTask::Paste));
            }
            let typed = line_field(ui, &mut self.path, "or a path, then Enter", f32::INFINITY, "Path");
            if path_entered(ui, &typed) {
                context.send(Command::Disk(DiskTask::OpenTyped(self.path.clone())));
                self.entered = Some(self.path.clone());
            }
        });
        note(ui, "Or drop images, a PDF, a chat request or a run file.");
    }
}

fn card(ui: &mut Ui, context: &ViewContext, index: usize) {
    let picture = &context.editor.inputs.pictures[index];
    let last = context.editor.inputs.pictures.len() - 1;
    let (width, height) = picture.pixels.dimensions();
    let response = thumbnail(ui, context, vec2(88.0, 56.0), picture, index).interact(Sense::DRAG);
    let response = response
        .on_hover_text(format!("{}, {width}×{height}. Drag to reorder.", picture.name))
        .on_hover_cursor(egui::CursorIcon::Grab);
    response.dnd_set_drag_payload(index);
    if let Some(from) = response.dnd_release_payload::<usize>().filter(|from| **from != index && **from <= last) {
        context.send(Command::MoveImage { from: *from, to: index });
    }
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        let number = index + 1;
        let mut button = |glyph: &str, name: String, command: Option<Command>| {
            let button = ui.add_enabled(command.is_some(), Button::new(glyph).min_size(vec2(27.0, 0.0)));
            if named(button, Role::Button, &name).on_hover_text(name).clicked()
                && let Some(command) = command
            {
                context.send(command);
            }
        };
        let moved = |to| Command::MoveImage { from: index, to };
        button("◀", format!("Move image {number} earlier"), index.checked_sub(1).map(moved));
        button("▶", format!("Move image {number} later"), (index < last).then(|| moved(index + 1)));
        button("×", format!("Remove image {number}"), Some(Command::RemoveImage(index)));
    });
}

pub fn drop_hint(context: &Context) {
    if context.input(|input| !input.raw.hovered_files.is_empty()) {
        let painter = context.layer_painter(egui::LayerId::new(egui::Order::Foreground, egui::Id::unique("drop")));
        let rect = context.content_rect();
        painter.rect_filled(rect, 0.0, Color32::from_black_alpha(170));
        painter.text(rect.center(), Align2::CENTER_CENTER, "Drop to add", FontId::proportional(28.0), Color32::WHITE);
    }
}
