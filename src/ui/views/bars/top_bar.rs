//! The model menu, the tabs and the file menus.

use super::model_menu::ModelMenu;
use super::tab::{Tabs, main_tabs};
use super::{file_menus, place};
use crate::ui::context::ViewContext;
use crate::ui::drawing::{CONTROL_HEIGHT, GAP};
use egui::{Align, Layout, Ui, vec2};

/// With less room than this beside the model, the tabs have a line of their own.
const ROOM_FOR_TABS: f32 = 710.0;

#[derive(Default)]
pub struct TopBar {
    models: ModelMenu,
}

impl TopBar {
    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext, tabs: &Tabs) {
        let size = vec2(ui.available_width(), CONTROL_HEIGHT + GAP);
        let first_line = ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
            self.models.show(ui, context);
            place::label(ui, context);
            let has_tabs = ui.available_width() >= ROOM_FOR_TABS;
            if has_tabs {
                ui.scope(|ui| main_tabs(ui, context, tabs));
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| file_menus::show(ui, context));
            has_tabs
        });
        if !first_line.inner {
            ui.horizontal(|ui| main_tabs(ui, context, tabs));
        }
    }
}
