//! Undo, Open, Save, Export and Settings.

use crate::figure::Format;
use crate::report::{CommandLine, Shell};
use crate::store::{EXTENSION, RecordedExample};
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::disk::{Dialog, DiskTask, Work};
use crate::ui::drawing::{menu_entry, menu_entry_if, quiet, shortcut};
use egui::containers::menu::MenuButton;
use egui::{Button, Ui};
use std::collections::BTreeSet;
use strum::VariantArray;

/// Laid out from the right.
pub fn show(ui: &mut Ui, context: &ViewContext) {
    ui.spacing_mut().item_spacing.x = 0.0;
    if ui.add(quiet("Settings")).clicked() {
        context.send(Command::OpenSettings);
    }
    MenuButton::from_button(quiet("Export")).ui(ui, |ui| export(ui, context));
    let button = ui.add_enabled(context.screen.shown_step().is_some(), quiet("Save"));
    let help = format!("Save the images, settings and results as one run file ({}).", shortcut(ui, "S"));
    if button.on_hover_text(help).clicked() {
        context.send(Command::SaveRun(EXTENSION));
    }
    MenuButton::from_button(quiet("Open")).ui(ui, |ui| open(ui, context));
    if ui.add_enabled(context.editor.can_redo(), quiet("Redo")).clicked() {
        context.send(Command::Redo);
    }
    if ui.add_enabled(context.editor.can_undo(), quiet("Undo")).clicked() {
        context.send(Command::Undo);
    }
}

fn export(ui: &mut Ui, context: &ViewContext) {
    let sheet = context.sheet();
    let has_figure = !sheet.figure.panels.is_empty();
    ui.weak(if has_figure { "This view, as shown" } else { "This view has no result yet" });
    let formats = [
        (Format::Pdf, "PDF figure…"),
        (Format::Svg, "SVG figure…"),
        (Format::Png, "PNG figure…"),
        (Format::Csv, "CSV of its values…"),
    ];
    for (format, name) in formats {
        if menu_entry_if(ui, has_figure, name) {
            context.send(Command::ExportView(format));
        }
    }
    if menu_entry_if(ui, !sheet.commands.is_empty(), "Copy as command") {
        let commands = &sheet.commands;
        let line =
            |command: &CommandLine| match context.editor.preferences.remote.as_ref().filter(|_| command.takes_remote) {
                Some(remote) => command.clone().with(remote.flag().0, remote.flag().1).to_string(),
                None => command.to_string(),
            };
        ui.ctx().copy_text(commands.iter().map(line).collect::<Vec<_>>().join(" &&\n"));
        let caveats: BTreeSet<&str> = commands.iter().filter_map(|command| command.caveat).collect();
        let shell = if Shell::NATIVE == Shell::PowerShell { "PowerShell 7" } else { "shell" };
        let copied = format!("Copied a {shell} command that reproduces this view.");
        let news: Vec<&str> = [copied.as_str()].into_iter().chain(caveats).collect();
        context.send(Command::Tell(news.join(" ")));
    }
    ui.separator();
    ui.weak("The whole comparison");
    for (extension, name) in [("json", "JSON…"), ("csv", "CSV of every step…"), ("html", "HTML report…")] {
        if menu_entry_if(ui, context.screen.shown_step().is_some(), name) {
            context.send(Command::SaveRun(extension));
        }
    }
}

fn open(ui: &mut Ui, context: &ViewContext) {
    if menu_entry(ui, Button::new("Images or a run file…"), "") {
        context.send(Command::Ask(Dialog::Open));
    }
    for path in context.editor.preferences.recent.clone() {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if menu_entry(ui, Button::new(name), &path.to_string_lossy()) {
            context.send(Command::Disk(DiskTask::Open(vec![path])));
        }
    }
    ui.separator();
    let examples =
        RecordedExample::VARIANTS.iter().map(|&own| (Work::Example(own), format!("Recorded example: {own}")));
    let earlier = context.screen.earlier_work.iter();
    let earlier = earlier.map(|(path, title)| (Work::Earlier(path.clone()), format!("Earlier work: {title}")));
    for (work, name) in examples.chain(earlier) {
        if menu_entry(ui, Button::new(name), "What is open now is kept as earlier work.") {
            context.send(Command::SwitchWork(work));
        }
    }
}
