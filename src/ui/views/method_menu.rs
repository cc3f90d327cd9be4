//! The list from which a method is added or selected.

use crate::ui::methods::row_key;
use crate::ui::state::State;
use egui::Ui;

/// Returns whether the user asked for the recipe panel.
pub fn show(ui: &mut Ui, state: &mut State) -> bool {
    let mut methods = [state.methods(), state.offered_methods()].concat();
    methods.sort_by_key(row_key);
    methods.dedup_by_key(|settings| row_key(settings));
    for settings in methods {
        let is_selected = row_key(&settings) == row_key(&state.preferences.settings);
        let help = format!("Chooses from {}. {}", settings.method.definition().formula, settings.credit());
        if ui.selectable_label(is_selected, settings.label()).on_hover_text(help).clicked() {
            state.checkpoint_history();
            state.select_method(settings);
        }
    }
    ui.separator();
    ui.button("Your own recipe…").on_hover_text("Declare passes and their weights.").clicked()
}
