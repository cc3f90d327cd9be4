//! The conversation, Run, and the settings below them.

use super::{method_menu, settings, sliders};
use crate::analysis::Defaults;
use crate::figure::Paragraph;
use crate::method::Method;
use crate::service::{Demand, Missing};
use crate::system::{counted, format_bytes};
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{
    CONTROL_HEIGHT, GAP, bold, draw, field, help, main_button, named, named_button, note, quiet, shortcut, warning,
};
use egui::containers::menu::MenuButton;
use egui::{Align, Button, Checkbox, Layout, Role, ScrollArea, TextEdit, Ui, vec2};

#[derive(Default)]
pub struct Sidebar {
    /// The field was asked for, and may still be empty.
    offers_system: bool,
    focuses_system: bool,
    pub focuses_prompt: bool,
}

impl Sidebar {
    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext) {
        ui.separator();
        let has_system = self.offers_system || context.editor.inputs.system.is_some();
        if has_system {
            self.system(ui, context);
        }
        earlier_turns(ui, context);
        ui.horizontal(|ui| {
            ui.label(bold(if context.editor.inputs.turns.is_empty() { "Prompt" } else { "Follow-up" }));
            help(ui, "The images come first, unless you place them in the text as {1}, {2} or <image>.");
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if !has_system && ui.add(quiet("Add a system prompt")).clicked() {
                    self.offers_system = true;
                    self.focuses_system = true;
                }
            });
        });
        let hint =
            if context.editor.inputs.turns.is_empty() { "Ask about the images" } else { "Ask the next question" };
        let mut text = context.editor.inputs.prompt.clone();
        let prompt = TextEdit::multiline(&mut text).hint_text(hint).desired_rows(3).desired_width(f32::INFINITY);
        let prompt = field(ui, prompt, "Prompt text");
        if std::mem::take(&mut self.focuses_prompt) {
            prompt.request_focus();
        }
        if prompt.changed() {
            context.send(Command::SetPrompt(text));
        }
        run_and_settings(ui, context);
    }

    fn system(&mut self, ui: &mut Ui, context: &ViewContext) {
        let heading = ui.horizontal(|ui| {
            ui.label(bold("System prompt"));
            help(ui, "For the answers, the leakage questions, the chain and data sets.");
            named_button(ui, "Remove", "Remove the system prompt").clicked()
        });
        let mut text = context.editor.inputs.system.clone().unwrap_or_default();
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
            context.send(Command::SetSystem(Some(text).filter(|text| !is_removed && !text.is_empty())));
        }
    }
}

fn earlier_turns(ui: &mut Ui, context: &ViewContext) {
    if context.editor.inputs.turns.is_empty() {
        return;
    }
    ScrollArea::vertical().id_salt("turns").max_height(150.0).stick_to_bottom(true).show(ui, |ui| {
        for (index, turn) in context.editor.inputs.turns.iter().enumerate() {
            ui.group(|ui| {
                ui.set_width(ui.available_width());
                ui.horizontal(|ui| {
                    ui.weak(format!("Turn {}", index + 1));
                    let back = named_button(ui, "Go back to it", format!("Go back to turn {}", index + 1));
                    if back.on_hover_text("Makes this question the prompt again, and drops what followed.").clicked() {
                        context.send(Command::ReturnToTurn(index));
                    }
                });
                draw(ui, context, &Paragraph::plain(format!("You: {}", turn.question)));
                draw(ui, context, &Paragraph::plain(format!("Model: {}", turn.answer)));
            });
        }
    });
}

/// The selected method, its labels, and whose it is.
fn method_picker(ui: &mut Ui, context: &ViewContext) {
    let selected = context.editor.spec();
    let picker = |ui: &mut Ui| {
        let mut labels = selected.labels;
        let help =
            "Names each image where it stands (“The first image:”), in every pass. The answer gets a row of its own.";
        let checkbox = ui.add_enabled(selected.method != Method::Baseline, Checkbox::new(&mut labels, "Labels"));
        if checkbox.on_hover_text(help).changed() {
            context.send(Command::SelectMethod(selected.with_labels(labels)));
        }
        // Last, so that a recipe's long name is cut to the room that is left.
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            let name = format!("Method: {} ▾", selected.with_labels(false).label());
            let (button, _) =
                MenuButton::from_button(Button::new(name).truncate()).ui(ui, |ui| method_menu::show(ui, context));
            button.on_hover_text(selected.credit());
        });
    };
    ui.allocate_ui_with_layout(
        vec2(ui.available_width(), CONTROL_HEIGHT),
        Layout::right_to_left(Align::Center),
        picker,
    );
    note(ui, selected.credit());
    if selected.recipe_in_use().is_some() && ui.button("Edit the recipe").clicked() {
        context.send(Command::OpenRecipePanel);
    }
}

fn run_and_settings(ui: &mut Ui, context: &ViewContext) {
    let run = ui.add_sized([ui.available_width(), CONTROL_HEIGHT + GAP], main_button(ui, "Run"));
    if run.on_hover_text(shortcut(ui, "Enter")).clicked() {
        context.send(Command::Run);
    }
    if context.runner.server.is_some() {
        note(ui, "The server answers. FOCUS and the other methods need the model's weights.");
        ui.collapsing("More settings", |ui| settings::for_a_server(ui, context));
        return;
    }
    cost(ui, context);
    ui.separator();
    method_picker(ui, context);
    sliders::show(ui, context);
    starts(ui, context);
    ui.collapsing("More settings", |ui| settings::show(ui, context));
    settings::reminders(ui, context);
}

/// Where FOCUS's start comes from, and the way back to it or to the paper's.
fn starts(ui: &mut Ui, context: &ViewContext) {
    let model = &context.editor.preferences.model;
    let is_known = context.runner.is_loaded() || Defaults::by_name(&model.name).is_some();
    let (start, [brief, in_full]) = (context.editor.defaults.for_focus(), context.editor.defaults.origin());
    if is_known && context.editor.spec().method == Method::Focus {
        ui.horizontal(|ui| {
            note(ui, format!("Start: λ {}, α {}; {brief}", start.lambda(), start.alpha()));
            help(ui, &in_full);
        });
    }
    ui.horizontal(|ui| {
        let back = named(ui.add_enabled(is_known, Button::new("Reset")), Role::Button, "Reset FOCUS to its start");
        if back.on_hover_text("FOCUS at its start for this model, with greedy decoding.").clicked() {
            context.send(Command::UseStartingValues);
        }
        let help = "FOCUS with λ 0.3, α 0.4, uniform noise, and sampling at temperature 0.2.";
        if ui.button("Use the paper's setting").on_hover_text(help).clicked() {
            context.send(Command::UsePaperValues);
        }
    });
}

/// What Run will take.
fn cost(ui: &mut Ui, context: &ViewContext) {
    let mut models = context.runner.machine.iter().flat_map(|machine| &machine.models);
    let listing = models.find(|model| model.id == context.editor.preferences.model.name);
    if let Some(model) = listing.filter(|model| !model.cached && !context.runner.is_loaded()) {
        note(ui, format!("The first run downloads the model ({}).", format_bytes(model.download_bytes)));
        return;
    }
    // Each letter of the prompt would ask anew, and so start the image that is being prepared again and again.
    let is_preparing = context.runner.service.is_ahead() && !context.runner.is_live;
    match context.results.estimate(Demand::need_if(!is_preparing)) {
        Ok(plan) => {
            let tokens = plan.prompt_tokens;
            let memory = format_bytes(plan.memory_bytes);
            note(ui, format!("{tokens} tokens in {}; up to {memory} of memory.", counted(plan.passes, "pass")))
                .on_hover_text("Beyond the model's weights.");
        }
        Err(Missing::Failed(message)) if context.runner.is_loaded() => warning(ui, message),
        _ => _ = note(ui, " "),
    }
}
