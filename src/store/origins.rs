//! Where a run's images and models are on this machine. Its receipt keeps that, so that a shared file need not.

use super::run::Run;
use crate::model::ModelInfo;
use crate::picture::Picture;
use crate::system::without_folders;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Serialize, Deserialize)]
pub struct Origins {
    images: Vec<Option<String>>,
    /// The run's models, in the order of `Run::models_mut`.
    models: Vec<ModelInfo>,
}

impl Run {
    fn models_mut(&mut self) -> Vec<&mut ModelInfo> {
        let studies = &mut self.studies;
        let mut models = vec![&mut self.comparison.model];
        models.extend(self.chain.iter_mut().map(|chain| &mut Arc::make_mut(chain).model));
        models.extend(studies.sweeps.iter_mut().map(|sweep| &mut Arc::make_mut(sweep).model));
        models.extend(studies.controls.iter_mut().map(|controls| &mut Arc::make_mut(controls).model));
        models.extend(studies.matrices.iter_mut().map(|matrix| &mut Arc::make_mut(matrix).model));
        models.extend(self.other_model.iter_mut().map(|other| &mut Arc::make_mut(other).model));
        models
    }

    /// The run as others may see it, and what was taken out.
    pub fn without_origins(&self) -> (Self, Origins) {
        let pictures = &self.comparison.request.pictures;
        let mut run = Self { studies: self.studies.among(pictures), ..self.clone() };
        let images = pictures.iter().map(|picture| Some(picture.path.as_ref()?.to_str()?.to_owned())).collect();
        let bare = |picture: &Picture| picture.relabelled(without_folders(&picture.name).into(), None, picture.page);
        run.comparison.request.pictures = pictures.iter().map(bare).collect();
        let hide = |model: &mut ModelInfo| std::mem::replace(model, model.without_folders());
        let models = run.models_mut().into_iter().map(hide).collect();
        for pin in &mut run.pins {
            pin.description = description_without_folders(&pin.description);
        }
        (run, Origins { images, models })
    }

    pub(super) fn restore(&mut self, Origins { images, models }: Origins) {
        for (picture, path) in self.comparison.request.pictures.iter_mut().zip(images) {
            *picture = picture.relabelled(picture.name.clone(), path.map(PathBuf::from), picture.page);
        }
        for (hidden, model) in self.models_mut().into_iter().zip(models) {
            *hidden = model;
        }
        // The studies have copies of the pictures, from which their commands are made.
        self.studies.adopt(&self.comparison.request.pictures);
    }
}

/// A pin of a version 6 file starts with the whole paths of its model and its adapter.
fn description_without_folders(description: &str) -> String {
    const ADAPTER: &str = " with the adapter ";
    let (model, rest) = description.split_at(description.find("; ").unwrap_or(0));
    model.split(ADAPTER).map(without_folders).collect::<Vec<_>>().join(ADAPTER) + rest
}
