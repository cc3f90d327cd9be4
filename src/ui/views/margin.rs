//! The chosen token's margin over a rival, split by image.

use super::distribution::step_picker;
use super::drawn::{dimmed, present};
use crate::report::Command;
use crate::report::figures::margin_chart;
use crate::ui::state::State;
use egui::{RichText, Ui};

pub fn show(ui: &mut Ui, state: &mut State) {
    let Some((shown, step)) = state.selection() else { return };
    let comparison = &shown.comparison;
    let alpha = state.plotted_alpha();
    let chosen = comparison.steps[step].token;
    let logits = &comparison.steps[step].logits;
    let vocabulary = &comparison.vocabulary;
    let mut rivals = shown.table(step, alpha, state.preferences.scale_matched).tokens.clone();
    let watched =
        state.inputs.watched.clone().into_iter().filter_map(|text| state.word_tokens(&text)?.first().copied());
    for token in watched.collect::<Vec<_>>().into_iter().chain(logits.rival(chosen, alpha)) {
        rivals.extend(Some(token).filter(|token| !rivals.contains(token) && logits.column(*token).is_some()));
    }
    rivals.retain(|&token| token != chosen);
    let wanted = state.selected.rival.filter(|token| rivals.contains(token));
    let Some(mut rival) = comparison.rival_at(step, wanted, alpha) else { return };
    ui.horizontal_wrapped(|ui| {
        step_picker(ui, state, &shown, step);
        ui.label(format!("Why {} rather than", vocabulary.label(chosen)));
        for &token in &rivals {
            if ui.selectable_value(&mut rival, token, RichText::new(vocabulary.label(token)).monospace()).clicked() {
                state.selected.rival = Some(token);
            }
        }
    });
    if let Some(chart) = margin_chart(comparison, step, rival, alpha) {
        dimmed(ui, state, !state.is_current(), |ui, state| present(ui, state, "margin", chart));
        let command = Command::answering("explain", &comparison.request, &comparison.model);
        state.sheet.commands.push(command.with("step", step + 1).with("rival", rival));
    }
}
