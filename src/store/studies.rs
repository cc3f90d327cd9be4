//! Results that take many runs: sweeps, the controls and leakage matrices.

use crate::analysis::{Controls, Matrix, MatrixRequest, ProbeRequest, Request, Sweep};
use crate::model::ModelInfo;
use crate::picture::Picture;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ControlsRun {
    pub request: Request,
    /// The probe of the ordinal test, with its images' places.
    pub pair: Option<([usize; 2], ProbeRequest)>,
    pub model: ModelInfo,
    pub controls: Arc<Controls>,
}

/// Each study holds what it was made from, which may differ from the comparison's. The latest of a kind comes last.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Studies {
    /// One for each subject.
    pub sweeps: Vec<Arc<Sweep>>,
    pub controls: Option<Arc<ControlsRun>>,
    /// One for each measure, with and without the method.
    pub matrices: Vec<Arc<Matrix>>,
}

impl Studies {
    pub fn matrix_like(&self, request: &MatrixRequest) -> Option<&Arc<Matrix>> {
        self.matrices.iter().find(|own| own.request.is_like(request))
    }

    /// An empty matrix replaces none.
    pub fn keep_matrix(&mut self, matrix: Arc<Matrix>) {
        if !matrix.readings.is_empty() {
            self.matrices.retain(|old| !old.request.is_like(&matrix.request));
            self.matrices.push(matrix);
        }
    }

    /// The studies that need no other pictures.
    pub fn among(&self, pictures: &[Picture]) -> Self {
        let are_known = |own: &[Picture]| own.iter().all(|picture| pictures.contains(picture));
        let mut studies = self.clone();
        studies.sweeps.retain(|sweep| are_known(&sweep.request.pictures));
        studies.controls.take_if(|run| !are_known(&run.request.pictures));
        studies.matrices.retain(|matrix| are_known(&matrix.request.pairs.pictures));
        studies
    }

    /// Puts `pictures`, with their names and paths, in the place of equal ones.
    pub fn adopt(&mut self, pictures: &[Picture]) {
        let sweeps = self.sweeps.iter_mut().map(|sweep| &mut Arc::make_mut(sweep).request.pictures);
        let controls = self.controls.iter_mut().map(|controls| &mut Arc::make_mut(controls).request.pictures);
        let matrices = self.matrices.iter_mut().map(|matrix| &mut Arc::make_mut(matrix).request.pairs.pictures);
        for own in sweeps.chain(controls).chain(matrices).flatten() {
            if let Some(equal) = pictures.iter().find(|picture| *picture == own) {
                *own = equal.clone();
            }
        }
    }

    pub fn is_well_formed(&self) -> bool {
        self.sweeps.iter().all(|sweep| sweep.is_well_formed())
            && self.controls.iter().all(|run| run.request.check_form().is_ok())
            && self.matrices.iter().all(|matrix| matrix.request.images() > 1)
    }
}
