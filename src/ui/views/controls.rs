//! One action that tests whether the method's change is more than luck.

use super::drawn::{dimmed, present_figure};
use super::study::{starter, tell_changes};
use super::widgets::note;
use crate::report::Command;
use crate::report::figures::{controls_figure, question_figure};
use crate::ui::state::{State, Study};
use egui::Ui;

const HELP: &str = "Reruns the selected method with the order swapped and, if it draws noise, three more seeds. Also shows each \
    image alone and targeted decoding. With masks, it tests whether the model can still tell \"first\" from \"second\".";

pub fn show(ui: &mut Ui, state: &mut State) {
    ui.heading("Is the change robust?");
    note(ui, HELP);
    let size = format!("Up to {} answers.", 10 + 2 * state.inputs.pictures.len());
    ui.horizontal(|ui| starter(ui, state, Study::Controls, "Run the controls", &size));
    let Some((run, changes)) = state.controls() else { return };
    let is_stale = tell_changes(ui, &changes);
    state.sheet.extend(question_figure(&run.request));
    state.sheet.commands.push(Command::controls(&run));
    dimmed(ui, state, is_stale, |ui, state| present_figure(ui, state, controls_figure(&run)));
}
