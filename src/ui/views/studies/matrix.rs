//! How much each image leaks into questions about each other one.

use super::study::{starter, tell_changes};
use crate::analysis::{Changes, Matrix, MatrixRequest, Measure};
use crate::figure::Target;
use crate::report::CommandLine;
use crate::report::figures::matrix_figure;
use crate::service::Demand;
use crate::system::counted;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{choice, dimmed, note, present_figure, warning};
use crate::ui::state::Study;
use egui::Ui;
use strum::VariantArray;

/// With more images than this, the matrix is computed only when the user asks.
const UNASKED_IMAGES: usize = 3;

#[derive(Default)]
pub struct MatrixView {
    measure: Measure,
    with_method: bool,
}

impl MatrixView {
    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext) {
        let images = context.editor.inputs.pictures.len();
        if images < 2 {
            return;
        }
        ui.separator();
        // A run file of version 6 may hold the matrix of its first images, which says so.
        let is_of_inputs = |matrix: &Matrix| matrix.request.pairs.pictures == context.editor.inputs.pictures;
        if let Err(error) = MatrixRequest::check_size(images)
            && !context.screen.studies.matrices.iter().any(|stored| is_of_inputs(stored))
        {
            ui.heading("Leakage matrix");
            return warning(ui, format!("{error}."));
        }
        let Self { measure, with_method } = *self;
        let (current, failure) =
            context.results.current_matrix(measure, with_method, Demand::need_if(images <= UNASKED_IMAGES));
        let (matrix, changes) = context.results.fuller_matrix(&current).unwrap_or((current.into(), Changes::default()));
        if !matrix.readings.is_empty() && context.screen.studies.matrices.last() != Some(&matrix) {
            context.send(Command::KeepMatrix(matrix.clone()));
        }
        let study = Study::Matrix { measure, with_method };
        ui.horizontal_wrapped(|ui| {
            ui.heading("Leakage matrix");
            choice(ui, &mut self.measure, Measure::VARIANTS, |measure| measure.label().into());
            ui.checkbox(&mut self.with_method, format!("with {}", context.editor.settings().spec.label()));
            let lacking = matrix.request.every_pair().len() - matrix.readings.len();
            match lacking {
                0 if changes.is_empty() => _ = note(ui, "Click a cell to see its pair above."),
                _ if changes.is_empty() => {
                    starter(ui, context, study, "Compute the matrix", &format!("{} to go.", counted(lacking, "pair")))
                }
                _ => starter(ui, context, study, "Compute the matrix", ""),
            }
        });
        if let Some(cause) = failure {
            warning(ui, cause);
        }
        let is_stale = tell_changes(ui, &changes);
        context.sheet().commands.push(CommandLine::matrix(&matrix));
        let figure = matrix_figure(&matrix, Some(context.editor.inputs.pair()));
        let drawn = dimmed(ui, context, is_stale, |ui| present_figure(ui, context, figure));
        if let Some(Target::Cell { row, column }) = drawn.clicked().filter(|_| is_of_inputs(&matrix)) {
            context.send(Command::SetPair([row.min(column), row.max(column)]));
        }
    }
}
