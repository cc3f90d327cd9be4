//! The conversation, Run, and the settings below them.

use super::drawn::draw;
use super::widgets::{field, named, note, shortcut, warning};
use super::{method_menu, settings, sliders};
use crate::analysis::Settings;
use crate::figure::Paragraph;
use crate::method::{Mask, Method};
use crate::service::{Arrived, EstimateCost, Forecast, Missing};
use crate::system::{counted, format_bytes};
use crate::ui::state::State;
use egui::containers::menu::MenuButton;
use egui::{Align, Button, Checkbox, Layout, RichText, Role, ScrollArea, TextEdit, Ui, vec2};

#[derive(Default)]
pub struct Sidebar {
    /// The field was asked for, and may still be empty.
    offers_system: bool,
    focuses_system: bool,
    pub focuses_prompt: bool,
    /// The user has asked for the recipe panel.
    pub wants_recipe: bool,
}

impl Sidebar {
    pub fn show(&mut self, ui: &mut Ui, state: &mut State) {
        ui.separator();
        let has_system = self.offers_system || state.inputs.system.is_some();
        if has_system {
            self.system(ui, state);
        }
        earlier_turns(ui, state);
        ui.horizontal(|ui| {
            ui.label(if state.inputs.turns.is_empty() { "Prompt" } else { "Follow-up" })
                .on_hover_text("The images come first, unless you place them in the text as {1}, {2} or <image>.");
            if !has_system && ui.small_button("Add a system prompt").clicked() {
                self.offers_system = true;
                self.focuses_system = true;
            }
        });
        let hint = if state.inputs.turns.is_empty() { "Ask about the images" } else { "Ask the next question" };
        let prompt =
            TextEdit::multiline(&mut state.inputs.prompt).hint_text(hint).desired_rows(3).desired_width(f32::INFINITY);
        let prompt = field(ui, prompt, "Prompt text");
        if std::mem::take(&mut self.focuses_prompt) {
            prompt.request_focus();
        }
        if prompt.changed() {
            state.inputs_changed();
        }
        self.wants_recipe |= run_and_settings(ui, state);
    }

    fn system(&mut self, ui: &mut Ui, state: &mut State) {
        let heading = ui.horizontal(|ui| {
            ui.label("System prompt").on_hover_text("For the answers, the leakage questions, the chain and data sets.");
            named(ui.small_button("Remove"), Role::Button, "Remove the system prompt").clicked()
        });
        let mut text = state.inputs.system.clone().unwrap_or_default();
        let edit = TextEdit::multiline(&mut text)
            .hint_text("Empty keeps the model's own")
            .desired_rows(1)
            .desired_width(f32::INFINITY);
        let edit = field(ui, edit, "System prompt text");
        if std::mem::take(&mut self.focuses_system) {
            edit.request_focus();
        }
        let is_removed = heading.inner;
        if edit.changed() || is_removed {
            self.offers_system = !is_removed;
            state.inputs.system = Some(text).filter(|text| !is_removed && !text.is_empty());
            state.inputs_changed();
        }
    }
}

fn earlier_turns(ui: &mut Ui, state: &mut State) {
    if state.inputs.turns.is_empty() {
        return;
    }
    let mut returned_to = None;
    ScrollArea::vertical().id_salt("turns").max_height(150.0).stick_to_bottom(true).show(ui, |ui| {
        for (index, turn) in state.inputs.turns.clone().iter().enumerate() {
            ui.group(|ui| {
                ui.set_width(ui.available_width());
                ui.horizontal(|ui| {
                    ui.weak(format!("Turn {}", index + 1));
                    let back =
                        named(ui.small_button("Go back to it"), Role::Button, format!("Go back to turn {}", index + 1));
                    if back.on_hover_text("Makes this question the prompt again, and drops what followed.").clicked() {
                        returned_to = Some(index);
                    }
                });
                draw(ui, state, &Paragraph::plain(format!("You: {}", turn.question)));
                draw(ui, state, &Paragraph::plain(format!("Model: {}", turn.answer)));
            });
        }
    });
    if let Some(index) = returned_to {
        state.return_to_turn(index);
    }
}

/// The selected method, its labels, and whose it is. Returns whether the user asked for the recipe panel.
fn method_picker(ui: &mut Ui, state: &mut State) -> bool {
    let selected = state.preferences.settings;
    let mut wants_recipe = false;
    let picker = |ui: &mut Ui| {
        let mut labels = selected.labels;
        let help =
            "Names each image where it stands (“The first image:”), in every pass. The answer gets a row of its own.";
        let checkbox = ui.add_enabled(selected.method != Method::BASELINE, Checkbox::new(&mut labels, "Labels"));
        if checkbox.on_hover_text(help).changed() {
            state.select_method(Settings { labels, ..selected });
        }
        // Last, so that a recipe's long name is cut to the room that is left.
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            let name = format!("Method: {} ▼", Settings { labels: false, ..selected }.label());
            MenuButton::from_button(Button::new(name).truncate())
                .ui(ui, |ui| wants_recipe = method_menu::show(ui, state));
        });
    };
    ui.allocate_ui_with_layout(vec2(ui.available_width(), 20.0), Layout::right_to_left(Align::Center), picker);
    note(ui, selected.credit());
    wants_recipe || (selected.recipe_in_use().is_some() && ui.small_button("Edit the recipe").clicked())
}

/// Returns whether the user asked for the recipe panel.
fn run_and_settings(ui: &mut Ui, state: &mut State) -> bool {
    let selection = ui.visuals().selection;
    let run =
        Button::new(RichText::new("Run").size(15.0).color(ui.visuals().strong_text_color())).fill(selection.bg_fill);
    ui.horizontal(|ui| {
        if ui.add_sized(vec2(ui.available_width() - 72.0, 28.0), run).clicked() {
            state.run();
        }
        ui.weak(shortcut(ui, "Enter"));
    });
    cost(ui, state);
    ui.separator();
    let before = (state.request(), state.preferences.fixed_order);
    let wants_recipe = method_picker(ui, state);
    sliders::show(ui, state);
    if ui
        .button("Use the paper's setting")
        .on_hover_text("FOCUS with λ 0.3, α 0.4, uniform noise, and sampling at temperature 0.2.")
        .clicked()
    {
        state.select_focus();
        state.preferences.settings = state.preferences.settings.with_paper_values();
    }
    ui.collapsing("More settings", |ui| settings::show(ui, state));
    settings::reminders(ui, state);
    if before != (state.request(), state.preferences.fixed_order) {
        state.resume();
    }
    wants_recipe
}

/// What Run will take.
fn cost(ui: &mut Ui, state: &mut State) {
    let listing =
        state.machine.iter().flat_map(|machine| &machine.models).find(|model| model.id == state.preferences.model.name);
    if let Some(model) = listing.filter(|model| !model.cached && !state.is_loaded()) {
        note(ui, format!("The first run downloads the model ({}).", format_bytes(model.download_bytes)));
        return;
    }
    // Each letter of the prompt would ask anew, and so start the image that is being prepared again and again.
    let is_preparing = state.service.is_ahead() && !state.live;
    match estimate_if(state, !is_preparing) {
        Ok(plan) => {
            let tokens = plan.prompt_tokens;
            let memory = format_bytes(plan.memory_bytes);
            note(ui, format!("{tokens} tokens in {}; up to {memory} of memory.", counted(plan.passes, "pass")))
                .on_hover_text("Beyond the model's weights.");
        }
        Err(Missing::Failed(message)) if state.is_loaded() => warning(ui, message),
        _ => _ = note(ui, " "),
    }
}

pub fn estimate_if(state: &mut State, may_ask: bool) -> Arrived<Forecast> {
    let mut request = state.request().without_alpha();
    // λ counts only by being 1 or less, so that moving it asks nothing new.
    request.settings.lambda =
        if request.settings.mask == Mask::Authors { request.settings.lambda.floor() } else { 0.0 };
    if request.pictures.is_empty() {
        return Err(Missing::Waiting);
    }
    if may_ask { state.need(EstimateCost(request)) } else { state.service.peek(EstimateCost(request)) }
}
