//! The answers, with the finding above them and pinned results below.

use super::answer_rows::{AnswerRows, Marked, Row, Scene};
use super::drawn::{dimmed, present};
use super::widgets::named;
use super::{early_baseline, finding, method_menu, provenance};
use crate::analysis::{Comparison, ReplyStart, Settings, Side};
use crate::method::Method;
use crate::report::Command;
use crate::report::figures::{answers_chart, answers_key, pin_chart, question_figure, sampling_chart};
use crate::store::View;
use crate::ui::state::State;
use egui::containers::menu::MenuButton;
use egui::{Button, Role, Ui};

#[derive(Default)]
pub struct Answers {
    rows: AnswerRows,
    /// The user has asked for the recipe panel.
    pub wants_recipe: bool,
}

impl Answers {
    /// Compare has every method's answer, and the other views the two that they are about.
    /// Returns whether the user began a follow-up.
    pub fn show(&mut self, ui: &mut Ui, state: &mut State, view: View) -> bool {
        if let Some(early) = state.early_baseline().cloned() {
            early_baseline::show(ui, state, &early);
            return false;
        }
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
        let compares = view == View::Compare;
        let rows = Row::all(state, comparison, compares);
        let asked = state.asked_images(&comparison.request);
        let is_stale = !state.changes().is_empty();
        state.sheet.extend(question_figure(&comparison.request));
        dimmed(ui, state, is_stale, |ui, state| finding::show(ui, state, comparison, &rows, &asked));
        ui.horizontal_wrapped(|ui| {
            ui.set_min_height(18.0);
            finding::asked_picker(ui, state, comparison, &asked);
            provenance::show(ui, state, comparison);
        });
        let marked = if view == View::Trace { Marked::Word(state.traced_word(comparison)) } else { Marked::Step(step) };
        let scene = Scene { comparison, asked: &asked, marked, compares };
        dimmed(ui, state, is_stale, |ui, state| {
            if let Some(sampling) = sampling_chart(comparison) {
                present(ui, state, "answers", sampling);
            }
            self.rows.show(ui, state, &rows, &scene);
        });
        record(state, &rows, &scene);
        let follows_up = ui.horizontal_wrapped(|ui| self.buttons(ui, state, comparison, compares)).inner;
        let methods: Vec<Settings> = rows.iter().map(|row| row.settings).collect();
        present(ui, state, "answers", answers_key(comparison, &methods, compares));
        pins(ui, state, comparison);
        ui.separator();
        follows_up
    }

    /// Returns whether the user began a follow-up.
    fn buttons(&mut self, ui: &mut Ui, state: &mut State, comparison: &Comparison, compares: bool) -> bool {
        if compares {
            MenuButton::from_button(Button::new("Add a method").small())
                .ui(ui, |ui| self.wants_recipe |= method_menu::show(ui, state));
            let every = ui.small_button("Try every method");
            if every.on_hover_text("Adds each built-in method at its starting values, and runs them in turn.").clicked()
            {
                state.try_every_method();
            }
        }
        let pin = ui.small_button("Pin");
        if pin
            .on_hover_text("Keep this result on screen, to compare it with other settings or another model.")
            .clicked()
        {
            state.pin();
        }
        let follows_up = follow_up_buttons(ui, state, comparison);
        if state.inputs.start != ReplyStart::default() && ui.small_button("Stop forcing the start").clicked() {
            state.inputs.start = ReplyStart::default();
            state.resume();
        }
        follows_up
    }
}

/// Puts the rows on the sheet, with the commands that give them.
fn record(state: &mut State, rows: &[Row], scene: &Scene) {
    let Scene { comparison, asked, compares, .. } = *scene;
    let mut answers: Vec<_> = rows.iter().filter_map(|row| row.answer(scene)).collect();
    for answer in answers.iter_mut().filter(|_| compares) {
        answer.leak = state.leak_of(comparison, answer.settings, false).ok();
    }
    state.sheet.add("answers", answers_chart(comparison, &answers, asked, compares));
    if let (true, &Marked::Step(step)) = (compares, &scene.marked) {
        let request = &comparison.request;
        let own = Command::compare(comparison).with("step", step + 1).each("watch", &state.inputs.watched);
        let others = rows.iter().filter(|row| !row.is_plotted());
        let others = others.map(|row| Command::answering("compare", &request.with(row.settings), &comparison.model));
        state.sheet.commands.extend([own].into_iter().chain(others).map(|command| command.asked(request, asked)));
    }
}

fn pins(ui: &mut Ui, state: &mut State, comparison: &Comparison) {
    for (index, pin) in state.pins.clone().into_iter().enumerate() {
        ui.group(|ui| {
            ui.horizontal_top(|ui| {
                if named(ui.small_button("Unpin"), Role::Button, format!("Unpin result {}", index + 1)).clicked() {
                    state.pins.remove(index);
                }
                ui.vertical(|ui| present(ui, state, "pins", pin_chart(&pin, comparison)));
            })
        });
    }
}

fn follow_up_buttons(ui: &mut Ui, state: &mut State, comparison: &Comparison) -> bool {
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
