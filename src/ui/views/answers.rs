//! The answers, with the finding above them and a pinned run below.

use super::answer_rows::{AnswerRows, Row, Scene};
use super::pinned::Pinned;
use super::tab::Tab;
use super::tokens::Selects;
use super::widgets::{note, warning};
use super::{finding, method_menu};
use crate::analysis::{Comparison, ReplyStart, Side, Values};
use crate::method::{Method, Parameter};
use crate::ui::files::Origin;
use crate::ui::methods::row_key;
use crate::ui::shown::Shown;
use crate::ui::state::State;
use egui::containers::menu::MenuButton;
use egui::{Button, Ui};

#[derive(Default)]
pub struct Answers {
    pinned: Option<Pinned>,
    rows: AnswerRows,
    /// The user has asked for the recipe panel.
    pub wants_recipe: bool,
}

impl Answers {
    /// Compare has every method's answer, and the other tabs the two that they are about.
    /// Returns whether the user began a follow-up.
    pub fn show(&mut self, ui: &mut Ui, state: &mut State, tab: Tab) -> bool {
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
        let compares = tab == Tab::Compare;
        let rows = Row::all(state, comparison, compares);
        let asked = state.asked_images(comparison);
        finding::show(ui, state, comparison, &rows, &asked);
        ui.horizontal_wrapped(|ui| {
            ui.set_min_height(18.0);
            finding::asked_picker(ui, state, comparison, &asked);
            provenance(ui, state, &shown);
        });
        let selects = if tab == Tab::Trace { Selects::Word } else { Selects::Step };
        let traced = (selects == Selects::Word).then(|| state.traced_word(comparison)).flatten();
        self.rows.show(ui, state, &rows, &Scene { shown: &shown, step, asked: &asked, traced, selects, compares });
        let mut follows_up = false;
        ui.horizontal_wrapped(|ui| {
            if compares {
                MenuButton::from_button(Button::new("Add a method").small())
                    .ui(ui, |ui| self.wants_recipe |= method_menu::show(ui, state));
                let every = ui.small_button("Try every method");
                if every
                    .on_hover_text("Adds each built-in method at its starting values, and runs them in turn.")
                    .clicked()
                {
                    state.try_every_method();
                }
            }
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
        });
        note(ui, legend(comparison, &rows, compares));
        if self.pinned.as_ref().is_some_and(|pinned| !pinned.show(ui, &shown)) {
            self.pinned = None;
        }
        ui.separator();
        follows_up
    }
}

/// How to read the rows.
fn legend(comparison: &Comparison, rows: &[Row], shows_leak_shares: bool) -> String {
    let [baseline, method] = Side::BOTH.map(|side| comparison.label(side));
    let pair = if rows.len() > 2 { format!("{baseline} and {method}") } else { "The answers".into() };
    let difference = match comparison.first_difference() {
        Some(step) => format!("{pair} part at the red bar (step {}).", step + 1),
        None if comparison.finished => format!("{pair} are the same."),
        None => format!("{pair} agree so far."),
    };
    let has_targeted = rows.iter().any(|row| row.settings.takes(Parameter::Target));
    let parts = [
        (baseline != method).then_some(difference.as_str()),
        Some("Tint and number: a word's image. Solid: leaked."),
        shows_leak_shares.then_some("L: 0 is no leak, 50 ignores which image is meant, below 0 overcorrects."),
        has_targeted.then_some("Targeted is a control: it is told which image is meant."),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn follow_up_buttons(ui: &mut Ui, state: &mut State, shown: &Shown) -> bool {
    let comparison = &shown.comparison;
    let is_whole = comparison.finished && state.is_current() && comparison.settings().alpha == state.settings().alpha;
    let mut chosen = None;
    for side in Side::BOTH.into_iter().skip(usize::from(comparison.settings().method == Method::BASELINE)) {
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
        let values = Values { noise: None, ..Values::of(settings) };
        let made_with = if row_key(settings) == row_key(&state.settings()) && values != Values::NONE {
            values.to_string()
        } else {
            settings.label()
        };
        warning(ui, format!("Out of date: made from other inputs or settings ({made_with}). {next}"));
    } else if !comparison.finished && !state.live {
        warning(ui, "The answer is unfinished. Press Run to decode the rest.");
    }
}
