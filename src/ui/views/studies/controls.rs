//! One action that tests whether the method's change is more than luck.

use super::study::{starter, tell_changes};
use crate::report::CommandLine;
use crate::report::figures::{controls_figure, question_figure};
use crate::ui::context::ViewContext;
use crate::ui::drawing::{dimmed, empty_state, help, present_figure};
use crate::ui::state::Study;
use egui::Ui;

const HELP: &str = "Reruns the selected method with the order swapped and, if it draws noise, three more seeds. Also shows each \
    image alone and targeted decoding. With masks, it tests whether the model can still tell \"first\" from \"second\".";

pub fn show(ui: &mut Ui, context: &ViewContext) {
    ui.horizontal(|ui| (ui.heading("Is the method's change more than luck?"), help(ui, HELP)));
    let size = format!("Up to {} answers.", 10 + 2 * context.editor.inputs.pictures.len());
    ui.horizontal(|ui| starter(ui, context, Study::Controls, "Run the controls", &size));
    let Some(run) = &context.screen.studies.controls else {
        return empty_state(
            ui,
            "No controls yet",
            "Run them to see whether the answer holds under other seeds, and with the images swapped.",
        );
    };
    let mut changes = context.results.changes_since(&run.model).request(&run.request, &context.editor.request());
    if let Some(((_, old), new)) = run.pair.as_ref().zip(context.editor.probe_request()).filter(|_| changes.is_empty())
    {
        changes = changes.probe(old, &new);
    }
    let is_stale = tell_changes(ui, &changes);
    context.sheet().extend(question_figure(&run.request));
    context.sheet().commands.push(CommandLine::controls(run));
    dimmed(ui, context, is_stale, |ui| present_figure(ui, context, controls_figure(run)));
}
