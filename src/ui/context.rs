//! What a view gets: the window's state to read, and an outbox. No view can change the state.

use super::command::Command;
use super::drawing::{Sheet, Thumbnails};
use super::results::reading::Results;
use super::state::{Editor, Notices, Preferences, Runner, Screen};
use crate::analysis::Side;
use crate::store::Selection;
use std::cell::{RefCell, RefMut};

/// What drawing leaves behind.
#[derive(Default)]
pub struct Outbox {
    pub commands: RefCell<Vec<Command>>,
    pub sheet: RefCell<Sheet>,
    pub thumbnails: RefCell<Thumbnails>,
}

pub struct ViewContext<'a> {
    pub editor: &'a Editor,
    pub runner: &'a Runner,
    pub screen: &'a Screen,
    pub results: Results<'a>,
    pub notices: &'a Notices,
    pub is_disk_busy: bool,
    pub outbox: &'a Outbox,
}

impl ViewContext<'_> {
    pub fn send(&self, command: Command) {
        self.outbox.commands.borrow_mut().push(command);
    }

    pub fn sheet(&self) -> RefMut<'_, Sheet> {
        self.outbox.sheet.borrow_mut()
    }

    /// Lets widgets change a copy of the preferences, and sends it if they did.
    pub fn edit_preferences(&self, edit: impl FnOnce(&mut Preferences)) {
        let mut preferences = self.editor.preferences.clone();
        edit(&mut preferences);
        if preferences != self.editor.preferences {
            self.send(Command::SetPreferences(preferences.into()));
        }
    }

    pub fn select_step(&self, side: Side, step: usize) {
        self.send(Command::Select(Selection { step: Some(step), side, ..self.screen.selection }));
    }
}
