//! Keys, drops and pastes, as commands.

use super::command::Command;
use super::context::ViewContext;
use super::disk::{Dialog, DiskTask};
use super::views::{Tab, Views};
use crate::analysis::Side;
use crate::store::{EXTENSION, Selection, View};
use egui::{Key, Modifiers};
use std::path::PathBuf;
use strum::VariantArray;

const TAB_KEYS: [Key; 6] = [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6];

/// A data set's folder may hold images too, so the open view decides what a dropped folder means.
fn opening(mut paths: Vec<PathBuf>, view: View) -> DiskTask {
    let is_one_folder = paths.len() == 1 && paths[0].extension().is_none();
    match view {
        View::Scan if is_one_folder => DiskTask::OpenForScan(paths.remove(0)),
        View::DataSet | View::Audit if is_one_folder => DiskTask::OpenFolder(paths.remove(0)),
        _ => DiskTask::Open(paths),
    }
}

pub fn handle(window: &egui::Context, views: &Views, context: &ViewContext) {
    let is_typing = window.text_edit_focused();
    let (dropped, events) = window.input(|input| (input.raw.dropped_files.clone(), input.events.clone()));
    if !dropped.is_empty() {
        let paths = dropped.iter().map(|file| file.path().to_owned()).collect();
        context.send(Command::Disk(opening(paths, context.screen.view)));
    }
    for event in events {
        match event {
            egui::Event::PasteImage(image) => context.send(Command::Disk(DiskTask::Pasted(image))),
            egui::Event::Paste(text) if !is_typing => context.send(Command::Disk(DiskTask::OpenTyped(text))),
            _ => {}
        }
    }
    let pressed = |modifiers, key| window.input_mut(|input| input.consume_key(modifiers, key));
    let bind = |modifiers, key, command| {
        if pressed(modifiers, key) {
            context.send(command);
        }
    };
    bind(Modifiers::COMMAND, Key::Enter, Command::Run);
    bind(Modifiers::COMMAND, Key::O, Command::Ask(Dialog::Open));
    bind(Modifiers::COMMAND, Key::S, Command::SaveRun(EXTENSION));
    bind(Modifiers::COMMAND, Key::Comma, Command::OpenSettings);
    for (&tab, key) in Tab::VARIANTS.iter().zip(TAB_KEYS) {
        bind(Modifiers::COMMAND, key, Command::Show(views.tabs.view_of(tab)));
    }
    if !is_typing {
        bind(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z, Command::Redo);
        bind(Modifiers::COMMAND, Key::Z, Command::Undo);
    }
    // A focused widget has its own use for the remaining keys.
    if window.memory(|memory| memory.focused().is_some()) || egui::Popup::is_any_open(window) || views.has_dialog() {
        return;
    }
    if context.runner.is_busy() {
        bind(Modifiers::NONE, Key::Escape, Command::Stop);
    }
    for (key, change) in [(Key::ArrowLeft, -1), (Key::ArrowRight, 1)] {
        let Some((shown, step)) = context.screen.shown_step().filter(|_| pressed(Modifiers::NONE, key)) else {
            continue;
        };
        if ![View::Trace, View::Heads].contains(&context.screen.view) {
            let (side, step) = match context.screen.view {
                View::Compare | View::Attention => context.screen.selection.place(&shown.comparison),
                _ => (Side::Method, step),
            };
            context.select_step(side, step.saturating_add_signed(change).min(shown.comparison.answer(side).len() - 1));
        } else if let Some(traced) = context.results.word_beside_traced(&shown.comparison, change) {
            context.send(Command::Select(Selection { traced: Some(traced), ..context.screen.selection }));
        }
    }
}
