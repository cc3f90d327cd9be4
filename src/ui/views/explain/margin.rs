//! The chosen token's margin over a rival, split by image.

use crate::analysis::Side;
use crate::report::CommandLine;
use crate::report::figures::margin_chart;
use crate::store::Selection;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{choice, dimmed, present};
use crate::ui::views::answers::distribution::step_picker;
use egui::Ui;

pub fn show(ui: &mut Ui, context: &ViewContext) {
    let Some((shown, step)) = context.screen.shown_step() else { return };
    let comparison = &shown.comparison;
    let alpha = context.results.plotted_alpha();
    let chosen = comparison.steps[step].token;
    let logits = &comparison.steps[step].logits;
    let vocabulary = &comparison.vocabulary;
    let Ok(spot) = comparison.spot(Side::Method, step) else { return };
    let mut rivals = shown.table(&spot, alpha, context.editor.preferences.scale_matched).tokens.clone();
    let watched =
        context.editor.inputs.watched.iter().filter_map(|text| context.results.word_tokens(text)?.first().copied());
    for token in watched.chain(logits.rival(chosen, alpha)) {
        rivals.extend(Some(token).filter(|token| !rivals.contains(token) && logits.column(*token).is_some()));
    }
    rivals.retain(|&token| token != chosen);
    let wanted = context.screen.selection.rival.filter(|token| rivals.contains(token));
    let Some(mut rival) = comparison.rival_at(step, wanted, alpha) else { return };
    ui.horizontal_wrapped(|ui| {
        step_picker(ui, context, &shown.comparison, Side::Method, step);
        ui.label(format!("Why {} rather than", vocabulary.label(chosen)));
        if choice(ui, &mut rival, &rivals, |token| vocabulary.label(token)) {
            context.send(Command::Select(Selection { rival: Some(rival), ..context.screen.selection }));
        }
    });
    if let Some(chart) = margin_chart(comparison, step, rival, alpha) {
        dimmed(ui, context, !context.results.is_current(), |ui| present(ui, context, "margin", chart));
        let command = CommandLine::answering("explain", &context.editor.judged(&comparison.request), &comparison.model);
        context.sheet().commands.push(command.with("step", step + 1).with("rival", rival));
    }
}
