//! How much each image leaks into questions about each other one.

use super::drawn::{dimmed, present_figure};
use super::study::{starter, tell_changes};
use super::widgets::{choice, note, warning};
use crate::analysis::{MatrixRequest, Measure};
use crate::figure::Target;
use crate::report::Command;
use crate::report::figures::matrix_figure;
use crate::system::counted;
use crate::ui::state::{State, Study};
use egui::Ui;
use strum::VariantArray;

/// With more, the matrix waits to be asked for.
const UNASKED_IMAGES: usize = 3;

#[derive(Default)]
pub struct MatrixView {
    measure: Measure,
    with_method: bool,
}

impl MatrixView {
    pub fn show(&mut self, ui: &mut Ui, state: &mut State) {
        let images = state.inputs.pictures.len();
        if images < 2 {
            return;
        }
        ui.separator();
        // A run file of version 6 may hold the matrix of its first images, which says so.
        if let Err(error) = MatrixRequest::check_size(images)
            && state.studies.matrices.iter().all(|stored| stored.request.pairs.pictures != state.inputs.pictures)
        {
            ui.heading("Leakage matrix");
            return warning(ui, format!("{error}."));
        }
        let (matrix, changes, failure) = state.matrix(self.measure, self.with_method, images <= UNASKED_IMAGES);
        let study = Study::Matrix(self.measure, self.with_method);
        ui.horizontal_wrapped(|ui| {
            ui.heading("Leakage matrix");
            choice(ui, &mut self.measure, Measure::VARIANTS, |measure| measure.label().into());
            ui.checkbox(&mut self.with_method, format!("with {}", state.settings().label()));
            let lacking = matrix.request.every_pair().len() - matrix.readings.len();
            match lacking {
                0 if changes.is_empty() => _ = note(ui, "Click a cell to see its pair above."),
                _ if changes.is_empty() => {
                    starter(ui, state, study, "Compute the matrix", &format!("{} to go.", counted(lacking, "pair")))
                }
                _ => starter(ui, state, study, "Compute the matrix", ""),
            }
        });
        failure.into_iter().for_each(|cause| warning(ui, cause));
        let is_stale = tell_changes(ui, &changes);
        state.sheet.commands.push(Command::matrix(&matrix));
        let figure = matrix_figure(&matrix, Some(state.pair));
        let drawn = dimmed(ui, state, is_stale, |ui, state| present_figure(ui, state, figure));
        if let Some(Target::Cell { row, column }) =
            drawn.clicked().filter(|_| matrix.request.pairs.pictures == state.inputs.pictures)
        {
            state.pair = [row.min(column), row.max(column)];
            state.resume();
        }
    }
}
