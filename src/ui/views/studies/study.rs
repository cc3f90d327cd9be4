//! What stands above a result that takes many runs: its size before it starts, and its progress after.

use crate::analysis::Changes;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{main_button, note, warning};
use crate::ui::state::Study;
use egui::Ui;

/// `size` says how much work `action` starts.
pub fn starter(ui: &mut Ui, context: &ViewContext, study: Study, action: &str, size: &str) {
    match context.runner.study.as_ref().filter(|running| running.study == study) {
        Some(running) => {
            if ui.button("Stop").on_hover_text("What is done stays.").clicked() {
                context.send(Command::StopStudy);
            }
            ui.label(running.progress.as_deref().unwrap_or("Working…"));
        }
        None => {
            if ui.add(main_button(ui, action)).clicked() {
                context.send(Command::StartStudy(study));
            }
            note(ui, size);
        }
    }
}

/// Warns of the changes, and returns whether there are any.
pub fn tell_changes(ui: &mut Ui, changes: &Changes) -> bool {
    changes.sentence().map(|sentence| warning(ui, sentence)).is_some()
}
