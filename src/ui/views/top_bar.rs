//! The model picker, the tabs and the file menus.

use super::file_menus;
use super::save::SaveDialog;
use super::tab::{Tab, Tabs};
use super::widgets::{choice, field, note, path_field, was_entered};
use crate::compute::DeviceChoice;
use crate::system::format_bytes;
use crate::ui::paths::typed_paths;
use crate::ui::state::State;
use crate::ui::tasks::{Dialog, Task};
use egui::containers::menu::{MenuButton, MenuConfig};
use egui::{Align, Layout, PopupCloseBehavior, TextEdit, ThemePreference, Ui};
use strum::VariantArray;

/// In less, the tabs need the place. The answers name the device too.
const ROOM_FOR_DEVICE: f32 = 980.0;

#[derive(Default)]
pub struct TopBar {
    other_model: String,
    adapter: String,
    /// Other work, which opens once the present one has been kept.
    pub switch: Option<Task>,
}

impl TopBar {
    pub fn show(&mut self, ui: &mut Ui, state: &mut State, tabs: &Tabs, save: &mut SaveDialog) {
        ui.ctx().set_theme(
            state.preferences.dark.map_or(ThemePreference::System, |dark| {
                if dark { ThemePreference::Dark } else { ThemePreference::Light }
            }),
        );
        ui.add_space(3.0);
        ui.horizontal(|ui| {
            let name = state
                .preferences
                .model
                .name
                .trim_end_matches(['/', '\\'])
                .rsplit(['/', '\\'])
                .next()
                .unwrap_or_default();
            let adapter = if state.preferences.model.adapter.is_some() { " + LoRA" } else { "" };
            let button = MenuButton::new(format!(
                "Model: {}{adapter} ▼",
                name.trim_end_matches("-Instruct").chars().take(24).collect::<String>()
            ));
            button
                .config(MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside))
                .ui(ui, |ui| self.models(ui, state));
            match &state.device_fallback {
                Some(reason) => {
                    _ = ui
                        .colored_label(ui.visuals().warn_fg_color, &state.device)
                        .on_hover_text(format!("Note that {reason}."))
                }
                None if ui.available_width() < ROOM_FOR_DEVICE => {}
                None => _ = ui.weak(&state.device).on_hover_text("Where the model runs. Change it in the model menu."),
            }
            ui.separator();
            for &tab in Tab::VARIANTS {
                if ui.selectable_label(tab == Tab::of(state.view), tab.to_string()).clicked() {
                    tabs.open(tab, state);
                }
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| self.switch = file_menus::show(ui, state, save));
        });
    }

    fn models(&mut self, ui: &mut Ui, state: &mut State) {
        let before = state.preferences.model.clone();
        let mut spec = before.clone();
        ui.set_min_width(680.0);
        egui::Grid::new("models").striped(true).show(ui, |ui| {
            ["Model", "Download", "Memory", "This machine", "Verified on"]
                .into_iter()
                .for_each(|heading| _ = ui.weak(heading));
            ui.end_row();
            for model in &state.models {
                if ui.selectable_label(spec.name == model.id, model.id).clicked() {
                    spec.name = model.id.into();
                }
                ui.label(format_bytes(model.download_bytes) + if model.cached { ", cached" } else { "" });
                ui.label(format_bytes(model.memory_bytes));
                if model.fits {
                    ui.label("fits")
                } else {
                    ui.colored_label(ui.visuals().warn_fg_color, "too large now")
                };
                ui.label(model.verified);
                ui.end_row();
            }
        });
        for (id, measured) in state.models.iter().filter_map(|model| Some((model.id, model.measured?))) {
            ui.label(format!("{}: {measured}", id.rsplit('/').next().unwrap_or(id)));
        }
        note(
            ui,
            "Leakage was not measured on the others. Verified: its logits were compared with transformers', on the real checkpoint or on small random ones of its architecture.",
        );
        ui.horizontal(|ui| {
            let typed = field(
                ui,
                TextEdit::singleline(&mut self.other_model).hint_text("Another hub id, or a folder"),
                "Hub id or folder",
            );
            if (ui.button("Use").clicked() || was_entered(ui, &typed))
                && let Some(path) = typed_paths(&self.other_model).first()
            {
                spec.name = path.to_string_lossy().into_owned();
            }
            if ui.button("Choose a folder…").clicked() {
                state.ask(Dialog::ModelFolder);
            }
        });
        if spec.name != before.name {
            spec.adapter = None;
        }
        ui.horizontal(|ui| {
            if let Some(adapter) = &spec.adapter {
                ui.label(format!("Adapter: {adapter}"));
                spec.adapter.take_if(|_| ui.button("Remove the adapter").clicked());
            } else if let Some(path) =
                path_field(ui, &mut self.adapter, "A LoRA adapter's folder, then Enter", "Adapter folder")
            {
                spec.adapter = Some(path.to_string_lossy().into_owned());
            } else if ui.button("Choose an adapter…").clicked() {
                state.ask(Dialog::AdapterFolder);
            }
        });
        ui.horizontal(|ui| {
            ui.label("Device");
            choice(ui, &mut spec.device, DeviceChoice::VARIANTS, |device| device.to_string());
        });
        if spec != before {
            state.preferences.model = spec;
            state.model_changed();
            ui.close();
        }
    }
}
