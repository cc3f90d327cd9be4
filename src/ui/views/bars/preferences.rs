//! The settings dialog: what suits the user, and changes no result.

use crate::figure::Width;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{MARGIN, bold, choice, help, shortcut};
use crate::ui::state::Preferences;
use egui::{Context, Grid, Id, Modal, Ui};
use strum::VariantArray;

const AHEAD_HELP: &str = "Before Run, loads the model if it needs no download, and encodes the images. After it, computes \
    nearby values of λ.";

#[derive(Default)]
pub struct SettingsDialog {
    pub is_open: bool,
}

fn choices(ui: &mut Ui, preferences: &mut Preferences) {
    Grid::new("preferences").show(ui, |ui| {
        ui.label("Theme");
        let name = |dark: Option<bool>| dark.map_or("System", |dark| if dark { "Dark" } else { "Light" }).into();
        ui.horizontal(|ui| choice(ui, &mut preferences.dark, &[None, Some(false), Some(true)], name));
        ui.end_row();
        ui.label("Width of figures");
        ui.horizontal(|ui| choice(ui, &mut preferences.figure_width, Width::VARIANTS, |width| width.name().into()));
        ui.end_row();
    });
    ui.horizontal(|ui| {
        ui.checkbox(&mut preferences.precompute, "Compute ahead while idle");
        help(ui, AHEAD_HELP);
    });
}

fn keys(ui: &mut Ui) {
    ui.label(bold("Keys"));
    let keys = [
        (shortcut(ui, "Enter"), "Run"),
        ("Esc".into(), "Cancel, or close a dialog"),
        ("Left, Right".into(), "The previous or next step"),
        (shortcut(ui, "1 to 6"), "Open a tab"),
        (shortcut(ui, "O, S, V, Z"), "Open, save, paste, undo"),
        (shortcut(ui, "plus, minus"), "Larger or smaller text"),
    ];
    Grid::new("keys").min_row_height(0.0).spacing([MARGIN, 2.0]).show(ui, |ui| {
        for (key, action) in keys {
            ui.weak(key);
            ui.label(action);
            ui.end_row();
        }
    });
}

impl SettingsDialog {
    pub fn show(&mut self, window: &Context, context: &ViewContext) {
        if !self.is_open {
            return;
        }
        let dialog = Modal::new(Id::unique("settings")).show(window, |ui| {
            ui.set_width(360.0);
            ui.heading("Settings");
            context.edit_preferences(|preferences| choices(ui, preferences));
            ui.separator();
            keys(ui);
            ui.separator();
            ui.button("Close").clicked()
        });
        self.is_open = !(dialog.inner || dialog.should_close());
    }
}
