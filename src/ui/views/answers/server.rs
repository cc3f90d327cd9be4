//! A chat server's answer in Compare, and what the other views say while a server answers.

use super::answer_rows::continue_button;
use super::{finding, fix};
use crate::analysis::Verdict;
use crate::report::CommandLine;
use crate::report::figures::{question_figure, server_figure};
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{CONTROL_HEIGHT, dimmed, empty_state, main_button, note, present_figure, warning};
use crate::ui::state::Server;
use egui::Ui;

pub fn show(ui: &mut Ui, context: &ViewContext, server: &Server) {
    let checked = match server.check.as_ref().map(|job| job.result()) {
        Some(Some(Ok(checked))) => checked,
        Some(Some(Err(cause))) => return warning(ui, format!("The server gave no answer to judge: {cause}")),
        Some(None) => return empty_state(ui, "Waiting for the server…", "Cancel stops the request."),
        None => {
            return empty_state(ui, "Ask the server", "Add images or a chat request, and press Run to ask the server.");
        }
    };
    let request = context.editor.server_request();
    let is_stale = request.with(request.settings.baseline()) != checked.request;
    if is_stale {
        warning(ui, "The question has changed since this answer. Press Run to ask again.");
    }
    context.sheet().extend(question_figure(&checked.request));
    context.sheet().commands.push(CommandLine::check_on_server(checked, &server.spec.address));
    dimmed(ui, context, is_stale, |ui| present_figure(ui, context, server_figure(checked, None)));
    ui.horizontal_wrapped(|ui| {
        if checked.finding.verdict != Verdict::NotLeaked && !is_stale {
            fix::button(ui, context, CONTROL_HEIGHT);
        }
        finding::asked_picker(ui, context, &checked.request, &context.editor.judged(&checked.request).asked_images());
        if checked.answer.is_cut && !is_stale {
            continue_button(ui, context, "the server");
        }
        if !is_stale && ui.button("Follow up on this answer").clicked() {
            context.send(Command::FollowUp(checked.answer.text.clone()));
        }
    });
    ui.separator();
    note(
        ui,
        "FOCUS, the passes' distributions and the leakage score need the model's weights, which a server does not give.",
    );
}

pub fn needs_the_weights(ui: &mut Ui, context: &ViewContext, server: &Server) {
    let why = format!("{} gives only answers, which is enough for Compare and Test.", server.spec.address);
    empty_state(ui, "This view needs the model's weights.", &why);
    if ui.vertical_centered(|ui| ui.add(main_button(ui, "Use a model of my own instead"))).inner.clicked() {
        context.send(Command::UseServer(None));
    }
}
