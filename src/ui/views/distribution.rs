//! One step's distributions, with the controls that choose the step, the scale and the watched words.

use super::drawn::{Drawn, dimmed, present};
use super::widgets::{field, menu_entry, named, note, was_entered};
use crate::analysis::{Settings, StepTable, Watch};
use crate::figure::Target;
use crate::report::figures::{StepView, WatchedWord};
use crate::service::ScoreWord;
use crate::store::View;
use crate::ui::methods::row_key;
use crate::ui::notices::Topic;
use crate::ui::shown::Shown;
use crate::ui::state::State;
use egui::{Button, Role, TextEdit, Ui};

#[derive(Default)]
pub struct Distribution {
    word: String,
}

impl Distribution {
    pub fn show(&mut self, ui: &mut Ui, state: &mut State) {
        let Some((shown, step)) = state.selection() else { return };
        let comparison = &shown.comparison;
        self.toolbar(ui, state, &shown, step);
        let alpha = state.plotted_alpha();
        let scale = state.preferences.scale();
        let table = shown.table(step, alpha, scale.is_matched);
        let watched: Vec<WatchedWord> =
            state.inputs.watched.clone().iter().map(|text| watched_word(state, &shown, step, text)).collect();
        let view = StepView { comparison, step, alpha, scale, table: &table, watched: &watched };
        // The masks follow the sliders at once, ahead of the model.
        let follows = state.live && row_key(comparison.settings()) == row_key(&state.settings());
        let chart = view.chart(&if follows { state.settings() } else { *comparison.settings() });
        state.sheet.add("distribution", view.heading());
        let drawn = dimmed(ui, state, !state.is_current(), |ui, state| present(ui, state, "distribution", chart));
        act(state, &shown, step, &table, drawn);
    }

    fn toolbar(&mut self, ui: &mut Ui, state: &mut State, shown: &Shown, step: usize) {
        ui.horizontal_wrapped(|ui| {
            step_picker(ui, state, shown, step);
            ui.separator();
            ui.selectable_value(&mut state.preferences.show_logits, false, "Probabilities");
            ui.selectable_value(&mut state.preferences.show_logits, true, "Logits");
            ui.separator();
            ui.checkbox(&mut state.preferences.scale_matched, "Scale-matched").on_hover_text(
                "A sum of N passes looks sharper for that reason alone. This divides it by N, in the plot only.",
            );
            let typed = field(
                ui,
                TextEdit::singleline(&mut self.word).hint_text("Watch a word").desired_width(104.0),
                "Watch a word",
            );
            if was_entered(ui, &typed) {
                watch(state, &std::mem::take(&mut self.word));
            }
            note(ui, "Click a token to continue from it.");
        });
    }
}

fn watch(state: &mut State, text: &str) {
    let text = text.trim().to_owned();
    if let Err(error) = Watch::check(&text) {
        state.notices.warn(Topic::Other, error);
    } else if !text.is_empty() && !state.inputs.watched.contains(&text) {
        state.inputs.watched.push(text);
    }
}

pub fn step_picker(ui: &mut Ui, state: &mut State, shown: &Shown, step: usize) {
    let steps = shown.comparison.steps.len();
    let next = Some(step + 1).filter(|&next| next < steps);
    for (glyph, name, target) in [("◀", "Previous step", step.checked_sub(1)), ("▶", "Next step", next)] {
        let button = named(ui.add_enabled(target.is_some(), Button::new(glyph)), Role::Button, name);
        if button.on_hover_text("Or use the arrow keys.").clicked() {
            state.selected.step = target;
        }
    }
    ui.strong(format!("Step {} of {steps}", step + 1));
}

fn watched_word(state: &mut State, shown: &Shown, step: usize, text: &str) -> WatchedWord {
    let comparison = &shown.comparison;
    let tokens = state.word_tokens(text).filter(|_| state.preferences.model.is(&comparison.model)).unwrap_or_default();
    let mut word = WatchedWord::at_step(text, &tokens, comparison, step);
    if tokens.len() > 1 {
        // α plays no part, but for a remote model it is the one at which `f_final` is exact.
        let alpha = comparison.steps[step].logits.exact_alpha().unwrap_or(0.0);
        let settings = Settings { alpha, ..*comparison.settings() };
        let query = ScoreWord {
            request: comparison.request.with(settings),
            prefix: comparison.tokens()[..step].to_vec(),
            tokens,
        };
        word.continuation = state.ask_if(state.is_current(), query).ok();
    }
    word
}

/// The rows are the table's tokens, "all others", and the watched words.
fn act(state: &mut State, shown: &Shown, step: usize, table: &StepTable, drawn: Drawn) {
    for (target, response) in drawn.0 {
        let Target::Item(row) = target else { continue };
        let Some(&token) = table.tokens.get(row) else {
            if response.clicked() {
                state.inputs.watched.remove(row - table.tokens.len() - 1);
            }
            continue;
        };
        if response.clicked() && state.is_current() {
            state.branch(shown, step, token);
        }
        response.context_menu(|ui| {
            if menu_entry(ui, true, Button::new("Watch this word"), "") {
                watch(state, &shown.comparison.vocabulary.text(token));
            }
            let has_lost = token != shown.comparison.steps[step].token;
            if menu_entry(ui, has_lost, Button::new("Explain why it lost"), "") {
                state.selected.rival = Some(token);
                state.view = View::Margin;
            }
        });
    }
}
