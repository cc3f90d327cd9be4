//! The prompt, Run, and the settings below them.

use crate::method::Mask;
use crate::system::format_bytes;
use crate::ui::jobs::{Job, Output};
use crate::ui::state::State;
use crate::ui::views::{settings, sliders};
use egui::{Button, RichText, TextEdit, Ui, vec2};
use super::widgets::{field, note, warning};

pub fn show(ui: &mut Ui, state: &mut State) {
    ui.separator();
    ui.label("Prompt").on_hover_text("The images come first, unless you place them in the text as {1}, {2}.");
    let prompt = TextEdit::multiline(&mut state.inputs.prompt)
        .hint_text("Ask about the images")
        .desired_rows(3)
        .desired_width(f32::INFINITY);
    if field(ui, prompt, "Prompt text").changed() {
        state.inputs_changed();
    }
    let selection = ui.visuals().selection;
    let run =
        Button::new(RichText::new("Run").size(15.0).color(ui.visuals().strong_text_color())).fill(selection.bg_fill);
    if ui.add_sized(vec2(ui.available_width(), 28.0), run).on_hover_text("Ctrl+Enter").clicked() {
        state.run();
    }
    cost(ui, state);
    ui.separator();
    let before = (state.request(), state.preferences.fixed_order);
    sliders::show(ui, state);
    if ui
        .button("Use the paper's setting")
        .on_hover_text("FOCUS with λ 0.3, α 0.4, temperature 0.2 and uniform noise.")
        .clicked()
    {
        state.preferences.settings = state.preferences.settings.with_paper_values();
    }
    ui.collapsing("More settings", |ui| settings::show(ui, state));
    if before != (state.request(), state.preferences.fixed_order) {
        state.resume();
    }
}

/// What Run will take.
fn cost(ui: &mut Ui, state: &mut State) {
    let listing = state.models.iter().find(|model| model.id == state.preferences.model.name);
    if let Some(model) = listing.filter(|model| !model.cached && state.loaded.is_none()) {
        note(ui, format!("The first run downloads the model ({}).", format_bytes(model.download_bytes)));
        return;
    }
    match estimate(state) {
        Some(Output::Estimate(plan)) => {
            let (tokens, memory) = (plan.prompt.ids.len(), format_bytes(plan.memory_bytes));
            note(ui, format!("{tokens} tokens in {} passes; up to {memory} of memory.", plan.passes))
                .on_hover_text("Beyond the model's weights.");
        }
        Some(Output::Failed(message)) if state.loaded.is_some() => warning(ui, message),
        _ => _ = note(ui, " "),
    }
}

pub fn estimate(state: &mut State) -> Option<Output> {
    let mut request = state.request().without_alpha();
    // λ counts only by being 1 or less, so that moving it asks nothing new.
    request.settings.lambda =
        if request.settings.mask == Mask::Authors { request.settings.lambda.floor() } else { 0.0 };
    if request.pictures.is_empty() { None } else { state.need(Job::Estimate(request)) }
}
