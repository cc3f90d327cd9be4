//! The answers, with the finding above them and pinned results below.

use super::answer_rows::{AnswerRows, Marked, Row, Scene};
use super::{early_baseline, finding, fix, provenance};
use crate::analysis::{Comparison, ReplyStart, Request, Settings, Side};
use crate::report::CommandLine;
use crate::report::figures::{answers_chart, answers_key, pin_chart, question_figure, sampling_chart};
use crate::service::Demand;
use crate::store::View;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{dimmed, named_button, present};
use crate::ui::views::inputs::method_menu;
use egui::containers::menu::MenuButton;
use egui::{Button, Ui};

/// Compare has every method's answer, and the other views the two that they are about and the image alone.
pub fn show(ui: &mut Ui, context: &ViewContext, answer_rows: &mut AnswerRows) {
    let view = context.screen.view;
    if let Some(early) = context.results.early_baseline() {
        return early_baseline::show(ui, context, early);
    }
    let Some((shown, step)) = context.screen.shown_step() else {
        ui.add_space(20.0);
        ui.heading(match () {
            () if context.editor.inputs.pictures.is_empty() => "Add one or more images, type a question and press Run.",
            () if context.runner.is_live => "Working on the first token…",
            () => "Type a question and press Run.",
        });
        ui.add_space(20.0);
        return;
    };
    let comparison = &shown.comparison;
    let compares = view == View::Compare;
    let rows = Row::all(context, comparison, compares);
    let asked = context.editor.judged(&comparison.request).asked_images();
    let is_stale = !context.results.changes().is_empty();
    context.sheet().extend(question_figure(&comparison.request));
    dimmed(ui, context, is_stale, |ui| finding::show(ui, context, &rows));
    ui.horizontal_wrapped(|ui| {
        ui.set_min_height(18.0);
        finding::asked_picker(ui, context, &comparison.request, &asked);
        provenance::show(ui, context, comparison);
    });
    let marked = match (view, context.screen.selection.place(comparison)) {
        (View::Trace, _) => Marked::Word(context.results.traced_word(comparison)),
        (View::Compare, (side, step)) => Marked::Step(side, step),
        _ => Marked::Step(Side::Method, step),
    };
    let scene = Scene { comparison, marked, compares };
    dimmed(ui, context, is_stale, |ui| {
        if let Some(sampling) = sampling_chart(comparison) {
            present(ui, context, "answers", sampling);
        }
        answer_rows.show(ui, context, &rows, &scene);
    });
    record(context, &rows, &scene);
    ui.horizontal_wrapped(|ui| {
        if compares && !is_stale && finding::may_need_a_fix(&rows) {
            fix::button(ui, context);
        }
        buttons(ui, context, &scene);
    });
    let methods: Vec<Settings> = rows.iter().map(|row| row.request.settings.clone()).collect();
    present(ui, context, "answers", answers_key(comparison, &methods, compares));
    pins(ui, context, comparison);
    ui.separator();
}

fn buttons(ui: &mut Ui, context: &ViewContext, &Scene { comparison, compares, .. }: &Scene) {
    if compares {
        MenuButton::from_button(Button::new("Add a method").small()).ui(ui, |ui| method_menu::show(ui, context));
        let every = ui.small_button("Try every method");
        if every.on_hover_text("Adds each built-in method at its starting values, and runs them in turn.").clicked() {
            context.send(Command::TryEveryMethod);
        }
    }
    let pin = ui.small_button("Pin");
    if pin.on_hover_text("Keep this result on screen, to compare it with other settings or another model.").clicked() {
        context.send(Command::Pin);
    }
    follow_up_buttons(ui, context, comparison);
    if context.editor.inputs.start != ReplyStart::default() && ui.small_button("Stop forcing the start").clicked() {
        context.send(Command::StopForcing);
    }
}

/// Puts the rows on the sheet, with the commands that give them.
fn record(context: &ViewContext, rows: &[Row], scene: &Scene) {
    let Scene { comparison, compares, .. } = *scene;
    let mut answers: Vec<_> = rows.iter().filter_map(|row| row.answer(scene)).collect();
    for answer in answers.iter_mut().filter(|_| compares) {
        answer.leak = context.results.leak_of(comparison, &answer.settings, Demand::Peek).ok();
    }
    let request = context.editor.judged(&comparison.request);
    context.sheet().add("answers", answers_chart(&request, &answers, compares));
    if let (true, &Marked::Step(side, step)) = (compares, &scene.marked) {
        let compare = |request: &Request| CommandLine::answering("compare", request, &comparison.model);
        let mut own = request.clone();
        // A command reaches one of the baseline's own words by forcing those before it.
        if step >= comparison.plotted_steps(side) {
            own.start = ReplyStart { tokens: comparison.baseline[..=step].to_vec(), text: String::new() };
        }
        let own = compare(&own).with("step", step + 1).each("watch", &context.editor.inputs.watched);
        let others = rows.iter().filter(|row| !row.is_plotted()).map(|row| compare(&row.request));
        context.sheet().commands.extend([own].into_iter().chain(others));
    }
}

fn pins(ui: &mut Ui, context: &ViewContext, comparison: &Comparison) {
    for (index, pin) in context.screen.pins.iter().enumerate() {
        ui.group(|ui| {
            ui.horizontal_top(|ui| {
                if named_button(ui, "Unpin", format!("Unpin result {}", index + 1)).clicked() {
                    context.send(Command::Unpin(index));
                }
                ui.vertical(|ui| present(ui, context, "pins", pin_chart(pin, comparison)));
            })
        });
    }
}

fn follow_up_buttons(ui: &mut Ui, context: &ViewContext, comparison: &Comparison) {
    let is_whole = comparison.finished
        && context.results.is_current()
        && comparison.settings().alpha() == context.editor.settings().alpha();
    for &side in comparison.sides() {
        let button = ui.add_enabled(is_whole, Button::new(format!("Follow up on {}", comparison.label(side))).small());
        if button.on_hover_text("Ask a next question after this answer. Both new answers continue from it.").clicked() {
            context.send(Command::FollowUp(comparison.vocabulary.decode(&comparison.answer(side))));
        }
    }
}
