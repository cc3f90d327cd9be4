//! The choice among the recorded examples, until the user has a question of their own.

use crate::store::RecordedExample;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::disk::Work;
use crate::ui::drawing::{bold, toggles};
use egui::{Response, Ui};
use strum::VariantArray;

pub fn show(ui: &mut Ui, context: &ViewContext) {
    let open = context.results.example();
    if open.is_none() && !context.editor.inputs.pictures.is_empty() {
        return;
    }
    ui.label(bold("Recorded examples"));
    ui.horizontal(|ui| {
        let options = RecordedExample::VARIANTS.iter().map(|&example| (example.to_string(), Some(example) == open));
        if let Some(place) = toggles(ui, options).iter().position(Response::clicked) {
            context.send(Command::SwitchWork(Work::Example(RecordedExample::VARIANTS[place])));
        }
    });
    ui.separator();
}
