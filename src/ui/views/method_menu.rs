//! The list from which a method is added or selected.

use super::widgets::menu_entry;
use crate::ui::methods::row_key;
use crate::ui::state::State;
use egui::{Button, Ui};

/// Returns whether the user asked for the recipe panel.
pub fn show(ui: &mut Ui, state: &mut State) -> bool {
    let mut methods = [state.methods(), state.offered_methods()].concat();
    methods.sort_by_key(row_key);
    methods.dedup_by_key(|settings| row_key(settings));
    for settings in methods {
        let is_selected = row_key(&settings) == row_key(&state.preferences.settings);
        let help = format!("Chooses from {}. {}", settings.method.definition().formula, settings.credit());
        if menu_entry(ui, true, Button::selectable(is_selected, settings.label()), &help) {
            state.checkpoint_history();
            state.select_method(settings);
        }
    }
    ui.separator();
    menu_entry(ui, true, Button::new("Your own recipe…"), "Declare passes and their weights.")
}
