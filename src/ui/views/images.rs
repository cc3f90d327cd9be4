//! The prompt's images: add, reorder, remove.

use super::drawn::thumbnail;
use super::widgets::{field, named, note, path_entered, shortcut};
use crate::ui::paths::typed_paths;
use crate::ui::state::State;
use crate::ui::tasks::{Dialog, Task};
use egui::{Align2, Button, Color32, Context, FontId, Role, ScrollArea, Sense, TextEdit, Ui, vec2};

const PER_ROW: usize = 3;

#[derive(Default)]
pub struct Images {
    path: String,
    /// The path that is being opened.
    entered: Option<String>,
}

enum Edit {
    Move { from: usize, to: usize },
    Remove(usize),
}

impl Images {
    /// A path leaves its field only once it has been opened.
    pub fn finish_opening(&mut self, is_sound: bool) {
        if self.entered.take().is_some_and(|entered| is_sound && entered == self.path) {
            self.path.clear();
        }
    }

    pub fn show(&mut self, ui: &mut Ui, state: &mut State) {
        ui.add_space(4.0);
        let count = state.inputs.pictures.len();
        let mut edit = None;
        ScrollArea::vertical().id_salt("images").max_height(176.0).auto_shrink([false, true]).show(ui, |ui| {
            for first in (0..count).step_by(PER_ROW) {
                ui.horizontal(|ui| {
                    for index in first..count.min(first + PER_ROW) {
                        edit = ui.vertical(|ui| card(ui, state, index)).inner.or(edit.take());
                    }
                });
            }
        });
        if let Some(edit) = edit {
            let (Edit::Move { from, .. } | Edit::Remove(from)) = edit;
            let picture = state.inputs.pictures.remove(from);
            if let Edit::Move { to, .. } = edit {
                state.inputs.pictures.insert(to, picture);
            }
            state.inputs_changed();
        }
        if state.pair.iter().any(|&image| image >= state.inputs.pictures.len()) {
            state.pair = [0, 1];
        }
        ui.horizontal(|ui| {
            if ui.button("Add…").on_hover_text(format!("Choose images ({}).", shortcut(ui, "O"))).clicked() {
                state.ask(Dialog::Open);
            }
            if ui
                .button("Paste")
                .on_hover_text(format!("Add the image or files on the clipboard ({}).", shortcut(ui, "V")))
                .clicked()
            {
                state.files.send(Task::Paste);
            }
            let typed = field(
                ui,
                TextEdit::singleline(&mut self.path).hint_text("or a path, then Enter").desired_width(f32::INFINITY),
                "Path",
            );
            if path_entered(ui, &typed) {
                state.files.send(Task::Open(typed_paths(&self.path)));
                self.entered = Some(self.path.clone());
            }
        });
        note(ui, "Or drop images, a folder or a run file on the window.");
    }
}

fn card(ui: &mut Ui, state: &mut State, index: usize) -> Option<Edit> {
    let picture = state.inputs.pictures[index].clone();
    let last = state.inputs.pictures.len() - 1;
    let (width, height) = picture.pixels.dimensions();
    let response = thumbnail(ui, state, vec2(88.0, 56.0), &picture, index).interact(Sense::DRAG);
    let response = response
        .on_hover_text(format!("{}, {width}×{height}. Drag to reorder.", picture.name))
        .on_hover_cursor(egui::CursorIcon::Grab);
    response.dnd_set_drag_payload(index);
    let mut edit = response
        .dnd_release_payload::<usize>()
        .filter(|from| **from != index && **from <= last)
        .map(|from| Edit::Move { from: *from, to: index });
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        let number = index + 1;
        let buttons = [
            (
                "◀",
                format!("Move image {number} earlier"),
                index.checked_sub(1).map(|to| Edit::Move { from: index, to }),
            ),
            (
                "▶",
                format!("Move image {number} later"),
                (index < last).then_some(Edit::Move { from: index, to: index + 1 }),
            ),
            ("×", format!("Remove image {number}"), Some(Edit::Remove(index))),
        ];
        for (glyph, name, action) in buttons {
            let button = ui.add_enabled(action.is_some(), Button::new(glyph).min_size(vec2(27.0, 0.0)));
            if named(button, Role::Button, &name).on_hover_text(name).clicked() {
                edit = action;
            }
        }
    });
    edit
}

pub fn drop_hint(context: &Context) {
    if context.input(|input| !input.raw.hovered_files.is_empty()) {
        let painter = context.layer_painter(egui::LayerId::new(egui::Order::Foreground, egui::Id::unique("drop")));
        let rect = context.content_rect();
        painter.rect_filled(rect, 0.0, Color32::from_black_alpha(170));
        painter.text(rect.center(), Align2::CENTER_CENTER, "Drop to add", FontId::proportional(28.0), Color32::WHITE);
    }
}
