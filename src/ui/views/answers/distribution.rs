//! One step's distributions, with the controls that choose the step, the scale and the watched words.

use super::along_alpha::AlongAlphaView;
use crate::analysis::{Comparison, PlottedStep, Side, Spot, StepTable, Word};
use crate::figure::Target;
use crate::glossary::Term;
use crate::report::figures::{StepView, WatchedWord};
use crate::service::{Demand, Missing, ScoreWord};
use crate::store::{Selection, View};
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{
    Drawn, bold, choice, dimmed, icon_button, line_field, menu_entry, menu_entry_if, missing, present, was_entered,
    with_hint,
};
use egui::{Button, Ui};
use std::sync::Arc;

#[derive(Default)]
pub struct Distribution {
    word: String,
    along_alpha: AlongAlphaView,
    /// The last of the baseline's own words that was plotted. It stays, dimmed, while a slider has it computed again.
    last_own_word: Option<Arc<PlottedStep>>,
}

impl Distribution {
    /// The selected token's spot, and whether it is from earlier settings.
    fn spot(
        &mut self,
        context: &ViewContext,
        comparison: &Comparison,
        side: Side,
        step: usize,
    ) -> Result<(Spot, bool), Missing> {
        let request = match comparison.spot(side, step) {
            Ok(spot) => return Ok((spot, false)),
            Err(request) => *request,
        };
        self.last_own_word.take_if(|last| !request.is_answered_by(last) || !context.runner.is_live);
        match (context.results.plotted_step(comparison, request), &self.last_own_word) {
            (Ok(plotted), _) => Ok((comparison.spot_of(self.last_own_word.insert(plotted)), false)),
            (Err(Missing::Waiting), Some(last)) => Ok((comparison.spot_of(last), true)),
            (Err(why), _) => Err(why),
        }
    }

    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext) {
        let Some((shown, _)) = context.screen.shown_step() else { return };
        let comparison = &shown.comparison;
        let (side, step) = context.screen.selection.place(comparison);
        self.toolbar(ui, context, comparison, side, step);
        let (spot, is_stale) = match self.spot(context, comparison, side, step) {
            Ok((spot, is_stale)) => (&context.results.with_copy_passes(comparison, spot), is_stale),
            Err(why) => return missing(ui, context, why, "the passes at this word"),
        };
        let alpha = context.results.plotted_alpha();
        let scale = context.editor.preferences.scale();
        let table = shown.table(spot, alpha, scale.is_matched);
        let watched: Vec<WatchedWord> =
            context.editor.inputs.watched.iter().map(|text| watched_word(context, comparison, spot, text)).collect();
        let view = StepView { comparison, spot, alpha, scale, table: &table, watched: &watched };
        // The masks follow the sliders at once, ahead of the model.
        let follows =
            context.runner.is_live && comparison.settings().spec.identity() == context.editor.spec().identity();
        let chart = view.chart(&if follows { context.editor.settings() } else { comparison.settings().clone() });
        context.sheet().add("distribution", view.heading());
        let drawn = dimmed(ui, context, is_stale || !context.results.is_current(), |ui| {
            let drawn = present(ui, context, "distribution", chart);
            self.along_alpha.show(ui, context, comparison, spot, &table);
            drawn
        });
        act(context, comparison, spot, &table, drawn);
    }

    fn toolbar(&mut self, ui: &mut Ui, context: &ViewContext, comparison: &Comparison, side: Side, step: usize) {
        ui.horizontal_wrapped(|ui| {
            step_picker(ui, context, comparison, side, step);
            leak_button(ui, context, comparison, (side, step));
            context.edit_preferences(|preferences| {
                let name = |shows_logits| if shows_logits { "Logits" } else { "Probabilities" }.into();
                choice(ui, &mut preferences.show_logits, &[false, true], name);
                let scale_matched = ui.checkbox(&mut preferences.scale_matched, "Scale-matched");
                if scale_matched.hovered() {
                    with_hint(scale_matched, Term::ScaleMatched.explanation());
                }
            });
            let typed = line_field(ui, &mut self.word, "Watch a word", 104.0, "Watch a word");
            if was_entered(ui, &typed) {
                context.send(Command::Watch(std::mem::take(&mut self.word)));
            }
        });
    }
}

/// Leads from the selected token to the most leaked word, whose plots are the verdict's evidence.
fn leak_button(ui: &mut Ui, context: &ViewContext, comparison: &Comparison, selected: (Side, usize)) {
    let words = Side::BOTH
        .map(|side| (side, context.results.judgement(comparison, side).map(|own| own.words).unwrap_or_default()));
    let Some((side, word)) = Word::to_trace(&words, None).filter(|(_, word)| word.is_leaked()) else { return };
    let is_there = word.tokens.contains(&selected.1)
        && (side == selected.0 || selected.1 < comparison.plotted_steps(Side::Baseline));
    if !is_there && ui.button(format!("Go to “{:.16}”", word.text)).clicked() {
        context.select_step(side, word.key_token);
    }
}

pub fn step_picker(ui: &mut Ui, context: &ViewContext, comparison: &Comparison, side: Side, step: usize) {
    let steps = comparison.answer(side).len();
    let next = Some(step + 1).filter(|&next| next < steps);
    for (glyph, name, target) in [("◀", "Previous step", step.checked_sub(1)), ("▶", "Next step", next)] {
        if icon_button(ui, glyph, name, target.is_some()).clicked() {
            context.send(Command::Select(Selection { step: target, side, ..context.screen.selection }));
        }
    }
    let whose = if step < comparison.plotted_steps(side) { "Step" } else { "Baseline, step" };
    ui.label(bold(format!("{whose} {} of {steps}", step + 1)));
}

fn watched_word(context: &ViewContext, comparison: &Comparison, spot: &Spot, text: &str) -> WatchedWord {
    let is_same_model = context.editor.preferences.model.is(&comparison.model);
    let tokens = context.results.word_tokens(text).filter(|_| is_same_model).unwrap_or_default();
    let mut word = WatchedWord::at(text, &tokens, spot);
    if tokens.len() > 1 {
        let demand = Demand::need_if(context.results.is_current());
        let prefix = comparison.answer(spot.side)[..spot.index].to_vec();
        word.continuation = context.results.ask(ScoreWord::after(comparison, prefix, tokens), demand).ok();
    }
    word
}

/// The rows are the table's tokens, "all others", and the watched words.
fn act(context: &ViewContext, comparison: &Comparison, spot: &Spot, table: &StepTable, drawn: Drawn) {
    for (target, response) in drawn.targets {
        let Target::Item(row) = target else { continue };
        let Some(&token) = table.tokens.get(row) else {
            if response.clicked() {
                context.send(Command::Unwatch(row - table.tokens.len() - 1));
            }
            continue;
        };
        if response.clicked() && context.results.is_current() {
            context.send(Command::Branch([&comparison.answer(spot.side)[..spot.index], &[token]].concat()));
        }
        response.context_menu(|ui| {
            if menu_entry(ui, Button::new("Watch this word"), "") {
                context.send(Command::Watch(spot.vocabulary_of(token).text(token)));
            }
            // The Trace tab splits the margins of the method's answer only.
            let has_lost =
                spot.index < comparison.plotted_steps(spot.side) && token != comparison.steps[spot.index].token;
            if menu_entry_if(ui, has_lost, "Explain why it lost") {
                context.send(Command::Select(Selection { rival: Some(token), ..context.screen.selection }));
                context.send(Command::Show(View::Margin));
            }
        });
    }
}
