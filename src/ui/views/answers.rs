//! The two answers, with the finding above them and a pinned run below.

use super::finding;
use super::pinned::Pinned;
use super::tokens::{Selects, Tokens};
use super::widgets::{named_row, note, warning};
use crate::analysis::{Part, ReplyStart, Side};
use crate::ui::files::Origin;
use crate::ui::shown::Shown;
use crate::ui::state::State;
use egui::{Button, ScrollArea, Ui};
use std::ops::Range;

#[derive(Default)]
pub struct Answers {
    pinned: Option<Pinned>,
    /// For each answer, the selected tokens that were last scrolled into view.
    revealed: [Range<usize>; 2],
}

impl Answers {
    /// Returns whether the user began a follow-up.
    pub fn show(&mut self, ui: &mut Ui, state: &mut State, selects: Selects) -> bool {
        let Some((shown, step)) = state.selection() else {
            ui.add_space(20.0);
            ui.heading(match () {
                () if state.inputs.pictures.is_empty() => "Add one or more images, type a question and press Run.",
                () if state.live => "Working on the first token…",
                () => "Type a question and press Run.",
            });
            ui.add_space(20.0);
            return false;
        };
        let comparison = &shown.comparison;
        let words = Side::BOTH.map(|side| state.trace(comparison, side, Part::Sources).map(|trace| trace.words()));
        let asked = state.asked_images(comparison);
        finding::show(ui, state, comparison, &words, &asked);
        ui.horizontal_wrapped(|ui| {
            ui.set_min_height(18.0);
            finding::asked_picker(ui, state, comparison, &asked);
            provenance(ui, state, &shown);
        });
        let traced = (selects == Selects::Word).then(|| state.traced_word(comparison)).flatten();
        for ((side, words), revealed) in Side::BOTH.into_iter().zip(&words).zip(&mut self.revealed) {
            let selected = match selects {
                Selects::Step => step..step + 1,
                Selects::Word => {
                    traced.iter().find(|(own, _)| *own == side).map_or(0..0, |(_, word)| word.tokens.clone())
                }
            };
            let reveal = std::mem::replace(revealed, selected.clone()) != selected;
            let words = words.as_deref().unwrap_or_default();
            let tokens = Tokens { shown: &shown, side, words, asked: &asked, selects, selected, reveal };
            named_row(ui, comparison.label(side), |ui| {
                let area = ScrollArea::vertical().id_salt(side).max_height(88.0).auto_shrink([false, true]);
                area.show(ui, |ui| ui.horizontal_wrapped(|ui| tokens.show(ui, state)));
            });
            ui.add_space(3.0);
        }
        let mut follows_up = false;
        ui.horizontal_wrapped(|ui| {
            let pin = ui
                .small_button("Pin")
                .on_hover_text("Keep this result on screen, to compare it with other settings or another model.");
            if pin.clicked() {
                self.pinned = Some(Pinned::of(state, &shown));
            }
            follows_up = follow_up_buttons(ui, state, &shown);
            if state.inputs.start != ReplyStart::default() && ui.small_button("Stop forcing the start").clicked() {
                state.inputs.start = ReplyStart::default();
                state.resume();
            }
            let difference = match comparison.first_difference() {
                Some(step) => format!("The answers part at the red bar (step {}).", step + 1),
                None if comparison.finished => "The two answers are the same.".into(),
                None => "The answers agree so far.".into(),
            };
            note(ui, format!("{difference} Tint and number: a word's image. Solid: leaked."));
        });
        if self.pinned.as_ref().is_some_and(|pinned| !pinned.show(ui, &shown)) {
            self.pinned = None;
        }
        ui.separator();
        follows_up
    }
}

fn follow_up_buttons(ui: &mut Ui, state: &mut State, shown: &Shown) -> bool {
    let comparison = &shown.comparison;
    let is_whole = comparison.finished && state.is_current() && comparison.settings().alpha == state.settings().alpha;
    let mut chosen = None;
    for side in Side::BOTH {
        let button = ui.add_enabled(is_whole, Button::new(format!("Follow up on {}", comparison.label(side))).small());
        if button.on_hover_text("Ask a next question after this answer. Both new answers continue from it.").clicked() {
            chosen = Some(comparison.vocabulary.decode(&comparison.answer(side)));
        }
    }
    chosen.inspect(|answer| state.follow_up(answer)).is_some()
}

/// Says where the result is from, and whether it still belongs to the inputs.
fn provenance(ui: &mut Ui, state: &State, shown: &Shown) {
    let comparison = &shown.comparison;
    let settings = shown.comparison.settings();
    let origin = match state.opened.as_ref().filter(|_| !comparison.steps[0].logits.is_complete()) {
        Some((_, Origin::Example)) => "Recorded example, from ".into(),
        Some((_, Origin::File(path))) => format!("Saved in {}, from ", path.file_name().unwrap_or_default().display()),
        Some((_, Origin::Recovered)) => "Recovered, from ".into(),
        None => String::new(),
    };
    let turn = match comparison.request.turns.len() {
        0 => String::new(),
        earlier => format!("; turn {}, where both answers continue from the same earlier ones", earlier + 1),
    };
    note(ui, format!("{origin}{}{turn}", comparison.model)).on_hover_text(format!(
        "{}\n{}",
        comparison.request.prompt,
        settings.summary()
    ));
    let next = if state.live { "Updating…" } else { "Press Run to update it." };
    if state.is_following_up(&comparison.request) {
        let next = if state.live { "Answering the follow-up…" } else { "Type your follow-up and press Run." };
        warning(ui, format!("These are the answers of turn {}. {next}", state.inputs.turns.len()));
    } else if !state.is_current() || settings.alpha != state.settings().alpha {
        warning(
            ui,
            format!(
                "Out of date: made from other inputs or settings (λ {}, α {}). {next}",
                settings.lambda, settings.alpha
            ),
        );
    } else if !comparison.finished && !state.live {
        warning(ui, "The answer is unfinished. Press Run to decode the rest.");
    }
}
