//! The list from which a method is added or selected.

use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::menu_entry;
use crate::ui::state::in_rows;
use egui::{Button, Ui};

pub fn show(ui: &mut Ui, context: &ViewContext) {
    for spec in in_rows([context.editor.methods(), context.editor.offered_methods()].concat()) {
        let is_selected = spec.identity() == context.editor.spec().identity();
        let help = format!("Chooses from {}. {}", spec.method.definition().formula, spec.credit());
        if menu_entry(ui, Button::selectable(is_selected, spec.label()), &help) {
            context.send(Command::SelectMethod(spec));
        }
    }
    ui.separator();
    let help = "Adds each built-in method at its starting values, and runs them in turn.";
    if menu_entry(ui, Button::new("Try every method"), help) {
        context.send(Command::TryEveryMethod);
    }
    if menu_entry(ui, Button::new("Your own recipe…"), "Declare passes and their weights.") {
        context.send(Command::OpenRecipePanel);
    }
}
