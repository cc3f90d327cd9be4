//! What stands above a result that takes many runs: its size before it starts, and its progress after.

use super::widgets::{note, warning};
use crate::analysis::Changes;
use crate::ui::state::{State, Study};
use egui::Ui;

/// `size` says how much work `action` starts.
pub fn starter(ui: &mut Ui, state: &mut State, study: Study, action: &str, size: &str) {
    match state.errand.as_mut().filter(|errand| errand.study == study) {
        Some(errand) => {
            let progress = errand.progress().unwrap_or("Working…".into());
            if ui.button("Stop").on_hover_text("What is done stays.").clicked() {
                state.errand = None;
            }
            ui.label(progress);
        }
        None => {
            if ui.button(action).clicked() {
                state.start_study(study);
            }
            note(ui, size);
        }
    }
}

/// Gives whether there are any.
pub fn tell_changes(ui: &mut Ui, changes: &Changes) -> bool {
    changes.sentence().map(|sentence| warning(ui, sentence)).is_some()
}
