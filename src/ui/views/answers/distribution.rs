//! One step's distributions, with the controls that choose the step, the scale and the watched words.

use crate::analysis::StepTable;
use crate::figure::Target;
use crate::report::figures::{StepView, WatchedWord};
use crate::service::{Demand, ScoreWord};
use crate::store::{Selection, View};
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{Drawn, dimmed, line_field, menu_entry, menu_entry_if, named, note, present, was_entered};
use crate::ui::state::Shown;
use egui::{Button, Role, Ui};

#[derive(Default)]
pub struct Distribution {
    word: String,
}

impl Distribution {
    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext) {
        let Some((shown, step)) = context.screen.shown_step() else { return };
        let comparison = &shown.comparison;
        self.toolbar(ui, context, shown, step);
        let alpha = context.results.plotted_alpha();
        let scale = context.editor.preferences.scale();
        let table = shown.table(step, alpha, scale.is_matched);
        let watched: Vec<WatchedWord> =
            context.editor.inputs.watched.iter().map(|text| watched_word(context, shown, step, text)).collect();
        let view = StepView { comparison, step, alpha, scale, table: &table, watched: &watched };
        // The masks follow the sliders at once, ahead of the model.
        let follows =
            context.runner.is_live && comparison.settings().spec.identity() == context.editor.spec().identity();
        let chart = view.chart(&if follows { context.editor.settings() } else { comparison.settings().clone() });
        context.sheet().add("distribution", view.heading());
        let drawn =
            dimmed(ui, context, !context.results.is_current(), |ui| present(ui, context, "distribution", chart));
        act(context, shown, step, &table, drawn);
    }

    fn toolbar(&mut self, ui: &mut Ui, context: &ViewContext, shown: &Shown, step: usize) {
        ui.horizontal_wrapped(|ui| {
            step_picker(ui, context, shown, step);
            ui.separator();
            context.edit_preferences(|preferences| {
                ui.selectable_value(&mut preferences.show_logits, false, "Probabilities");
                ui.selectable_value(&mut preferences.show_logits, true, "Logits");
                ui.separator();
                ui.checkbox(&mut preferences.scale_matched, "Scale-matched").on_hover_text(
                    "A sum of N passes looks sharper for that reason alone. This divides it by N, in the plot only.",
                );
            });
            let typed = line_field(ui, &mut self.word, "Watch a word", 104.0, "Watch a word");
            if was_entered(ui, &typed) {
                context.send(Command::Watch(std::mem::take(&mut self.word)));
            }
            note(ui, "Click a token to continue from it.");
        });
    }
}

pub fn step_picker(ui: &mut Ui, context: &ViewContext, shown: &Shown, step: usize) {
    let steps = shown.comparison.steps.len();
    let next = Some(step + 1).filter(|&next| next < steps);
    for (glyph, name, target) in [("◀", "Previous step", step.checked_sub(1)), ("▶", "Next step", next)] {
        let button = named(ui.add_enabled(target.is_some(), Button::new(glyph)), Role::Button, name);
        if button.on_hover_text("Or use the arrow keys.").clicked() {
            context.send(Command::Select(Selection { step: target, ..context.screen.selection }));
        }
    }
    ui.strong(format!("Step {} of {steps}", step + 1));
}

fn watched_word(context: &ViewContext, shown: &Shown, step: usize, text: &str) -> WatchedWord {
    let comparison = &shown.comparison;
    let is_same_model = context.editor.preferences.model.is(&comparison.model);
    let tokens = context.results.word_tokens(text).filter(|_| is_same_model).unwrap_or_default();
    let mut word = WatchedWord::at_step(text, &tokens, comparison, step);
    if tokens.len() > 1 {
        let demand = Demand::need_if(context.results.is_current());
        word.continuation = context.results.ask(ScoreWord::at_step(comparison, step, tokens), demand).ok();
    }
    word
}

/// The rows are the table's tokens, "all others", and the watched words.
fn act(context: &ViewContext, shown: &Shown, step: usize, table: &StepTable, drawn: Drawn) {
    for (target, response) in drawn.0 {
        let Target::Item(row) = target else { continue };
        let Some(&token) = table.tokens.get(row) else {
            if response.clicked() {
                context.send(Command::Unwatch(row - table.tokens.len() - 1));
            }
            continue;
        };
        if response.clicked() && context.results.is_current() {
            context.send(Command::Branch([&shown.comparison.tokens()[..step], &[token]].concat()));
        }
        response.context_menu(|ui| {
            if menu_entry(ui, Button::new("Watch this word"), "") {
                context.send(Command::Watch(shown.comparison.vocabulary.text(token)));
            }
            let has_lost = token != shown.comparison.steps[step].token;
            if menu_entry_if(ui, has_lost, "Explain why it lost") {
                context.send(Command::Select(Selection { rival: Some(token), ..context.screen.selection }));
                context.send(Command::Show(View::Margin));
            }
        });
    }
}
