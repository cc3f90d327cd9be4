//! The menu that sets a second model, or an adapter, beside the chosen one.

use crate::model::OtherModel;
use crate::system::format_bytes;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{line_field, menu, menu_entry, note, was_entered};
use crate::ui::views::bars::model_menu::typed_folder;
use egui::containers::menu::MenuConfig;
use egui::{Button, PopupCloseBehavior, ScrollArea, Ui};

#[derive(Default)]
pub struct OtherModelMenu {
    name: String,
    adapter: String,
}

impl OtherModelMenu {
    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext) {
        let config = MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
        menu("Add a model").config(config).ui(ui, |ui| {
            ui.set_width(380.0);
            if let Some(model) = self.entries(ui, context) {
                context.send(Command::SetOtherModel(Some(model)));
                ui.close();
            }
        });
    }

    fn entries(&mut self, ui: &mut Ui, context: &ViewContext) -> Option<OtherModel> {
        let main = &context.editor.preferences.model;
        let plain = |name: &str| OtherModel { name: name.into(), adapter: None };
        let mut chosen = None;
        if main.adapter.is_some() && menu_entry(ui, Button::new("This model without its adapter"), "") {
            chosen = Some(plain(&main.name));
        }
        let listed = context.runner.machine.iter().flat_map(|machine| &machine.models);
        ScrollArea::vertical().max_height(170.0).show(ui, |ui| {
            for model in listed.filter(|model| model.fits && model.id != main.name) {
                let download = if model.cached {
                    String::new()
                } else {
                    format!("downloads {}", format_bytes(model.download_bytes))
                };
                if menu_entry(
                    ui,
                    Button::new(model.id.rsplit('/').next().unwrap_or_default()).shortcut_text(download),
                    "",
                ) {
                    chosen = Some(plain(&model.id));
                }
            }
        });
        ui.set_style(ui.ctx().global_style());
        ui.separator();
        let field =
            line_field(ui, &mut self.name, "Another hub id or a folder, then Enter", f32::INFINITY, "Second model");
        if was_entered(ui, &field) {
            chosen = typed_folder(context, &self.name).map(|name| plain(&name));
        }
        let field =
            line_field(ui, &mut self.adapter, "An adapter for this model, then Enter", f32::INFINITY, "Second adapter");
        if was_entered(ui, &field) {
            chosen = typed_folder(context, &self.adapter)
                .map(|folder| OtherModel { adapter: Some(folder), ..plain(&main.name) });
        }
        note(ui, "Its plain answer gets a row, with its own verdict. Both models must fit in memory.");
        chosen
    }
}
