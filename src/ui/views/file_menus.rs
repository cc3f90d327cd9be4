//! Undo, Open, Save and Export.

use super::save::SaveDialog;
use super::widgets::{menu_entry, shortcut};
use crate::figure::Format;
use crate::report::{Command, Shell};
use crate::store::EXTENSION;
use crate::ui::state::State;
use crate::ui::tasks::{Dialog, Task};
use egui::{Button, Ui};
use std::collections::BTreeSet;

/// Laid out from the right. Gives the work that the user wants in place of the present one.
pub fn show(ui: &mut Ui, state: &mut State, save: &mut SaveDialog) -> Option<Task> {
    ui.menu_button("Export", |ui| export(ui, state, save));
    let button = ui.add_enabled(state.selection().is_some(), Button::new("Save"));
    if button
        .on_hover_text(format!("Save the images, settings and results as one run file ({}).", shortcut(ui, "S")))
        .clicked()
    {
        save.open_for_run(state, EXTENSION);
    }
    let switch = ui.menu_button("Open", |ui| open(ui, state)).inner.flatten();
    ui.separator();
    for (name, keys, redo) in [("Redo", "Shift+Z", true), ("Undo", "Z", false)] {
        if ui.add_enabled(state.can_undo(redo), Button::new(name)).on_hover_text(shortcut(ui, keys)).clicked() {
            state.undo(redo);
        }
    }
    switch
}

fn export(ui: &mut Ui, state: &mut State, save: &mut SaveDialog) {
    let has_figure = !state.sheet.figure.panels.is_empty();
    ui.weak(if has_figure { "This view, as shown" } else { "This view has no result yet" });
    let formats = [
        (Format::Pdf, "PDF figure…"),
        (Format::Svg, "SVG figure…"),
        (Format::Png, "PNG figure…"),
        (Format::Csv, "CSV of its values…"),
    ];
    for (format, name) in formats {
        if menu_entry(ui, has_figure, Button::new(name), "") {
            save.open_for_view(state, format);
        }
    }
    if menu_entry(ui, !state.sheet.commands.is_empty(), Button::new("Copy as command"), "") {
        let commands = &state.sheet.commands;
        let line = |command: &Command| match state.preferences.remote.as_ref().filter(|_| command.takes_remote) {
            Some(remote) => command.clone().with(remote.flag().0, remote.flag().1).to_string(),
            None => command.to_string(),
        };
        ui.ctx().copy_text(commands.iter().map(line).collect::<Vec<_>>().join(" &&\n"));
        let caveats: BTreeSet<&str> = commands.iter().filter_map(|command| command.caveat).collect();
        let shell = if Shell::NATIVE == Shell::PowerShell { "PowerShell 7" } else { "shell" };
        let copied = format!("Copied a {shell} command that reproduces this view.");
        let news: Vec<&str> = [copied.as_str()].into_iter().chain(caveats).collect();
        state.notices.tell(news.join(" "));
    }
    ui.separator();
    ui.weak("The whole comparison");
    for (extension, name) in [("json", "JSON…"), ("csv", "CSV of every step…"), ("html", "HTML report…")] {
        if menu_entry(ui, state.selection().is_some(), Button::new(name), "") {
            save.open_for_run(state, extension);
        }
    }
}

fn open(ui: &mut Ui, state: &mut State) -> Option<Task> {
    if menu_entry(ui, true, Button::new("Images or a run file…"), "") {
        state.ask(Dialog::Open);
    }
    for path in state.preferences.recent.clone() {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if menu_entry(ui, true, Button::new(name), &path.to_string_lossy()) {
            state.files.send(Task::Open(vec![path]));
        }
    }
    ui.separator();
    let example = (None, "The recorded example".to_owned());
    let earlier = state.earlier_work.iter().map(|(path, title)| (Some(path.clone()), format!("Earlier work: {title}")));
    let mut switch = None;
    for (path, name) in [example].into_iter().chain(earlier) {
        if menu_entry(ui, true, Button::new(name), "What is open now is kept as earlier work.") {
            switch = Some(Task::SwitchTo(path));
        }
    }
    switch
}
