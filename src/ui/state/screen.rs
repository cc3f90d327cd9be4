//! What the user is looking at. The last result of each kind stays here, dimmed, until a newer one arrives.

use super::shown::Shown;
use crate::analysis::{Chain, Comparison, MeasuredPair, Request, Side};
use crate::model::{Head, ModelInfo};
use crate::picture::Picture;
use crate::service::Scheduler;
use crate::store::{Pin, Selection, Studies, View};
use crate::ui::disk::{DiskTask, Files, Origin};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

const MAX_PREVIEWS: usize = 256;

/// The run whose results were put into the store of answers.
pub struct Opened {
    pub origin: Origin,
    pub request: Request,
    pub model: ModelInfo,
}

#[derive(Default)]
pub struct Screen {
    pub view: View,
    pub selection: Selection,
    /// The heads that are cut in the map of heads, and that the attention view can show.
    pub heads: Vec<Head>,
    pub shown: Option<Shown>,
    /// The request that `shown` was chosen for, and whether the model was live. `None` has it chosen again.
    pub chosen_for: Option<(Request, bool)>,
    pub opened: Option<Opened>,
    pub measured: Option<MeasuredPair>,
    pub chain: Option<(Arc<Chain>, Vec<Picture>)>,
    pub studies: Studies,
    pub pins: Vec<Pin>,
    /// Workspaces left by earlier windows: path and title.
    pub earlier_work: Vec<(PathBuf, String)>,
    /// Thumbnails of files that are not among the inputs. `None` while one is being read, or if it cannot be.
    pub previews: HashMap<PathBuf, Option<egui::TextureHandle>>,
}

impl Screen {
    pub fn comparison(&self) -> Option<&Comparison> {
        self.shown.as_ref().map(|shown| &shown.comparison)
    }

    /// The comparison on screen with the selected step of the method's answer, once it has a step.
    pub fn shown_step(&self) -> Option<(&Shown, usize)> {
        let shown = self.shown.as_ref().filter(|shown| !shown.comparison.steps.is_empty())?;
        Some((shown, self.selection.method_step(&shown.comparison)))
    }

    /// The selected step and word follow the answers again.
    pub fn deselect(&mut self) {
        self.selection.step = None;
        self.selection.side = Side::Method;
        self.selection.traced = None;
    }

    pub fn read_preview(&mut self, path: PathBuf, files: &mut Files) {
        if self.previews.len() >= MAX_PREVIEWS {
            self.previews.clear();
        }
        if self.previews.insert(path.clone(), None).is_none() {
            files.send(DiskTask::Preview(path));
        }
    }

    /// Shows the best there is for `request`. If there is nothing, the last result stays, labelled as out of date.
    pub fn choose_comparison(&mut self, request: Request, is_live: bool, service: &mut Scheduler) {
        let partial = service.running().and_then(|running| running.partial.as_ref());
        let partial = partial.filter(|partial| partial.request == request && !partial.steps.is_empty());
        let shown = self.comparison().filter(|shown| shown.request == request && service.spec().is(&shown.model));
        let has_grown = partial.is_some_and(|partial| {
            shown.is_none_or(|shown| {
                !shown.finished
                    && partial.steps.len() >= shown.steps.len()
                    && (partial.steps.len() > shown.steps.len() || partial.baseline.len() > shown.baseline.len())
            })
        });
        let chosen_for = Some((request.clone(), is_live));
        if self.chosen_for == chosen_for && !has_grown {
            return;
        }
        let partial = partial.cloned();
        // Without the model, a whole answer at its own α says more than the first words at another.
        let recorded = service.recorded_comparison(&request).and_then(|recorded| {
            let moved = recorded.at_alpha(request.settings.alpha()).filter(|moved| moved.finished || is_live);
            moved.or_else(|| (!is_live).then(|| recorded.clone()))
        });
        let candidates = recorded.into_iter().chain(service.answers.comparison(&request)).chain(partial);
        // The model's own result outranks a recorded one.
        let is_fresh = |result: &Comparison| result.steps.first().is_some_and(|step| !step.logits.is_stored());
        let rank =
            |result: &Comparison| (result.request == request, result.finished, is_fresh(result), result.steps.len());
        if let Some(mut best) = candidates.max_by_key(rank) {
            if let Some(before) = self.comparison()
                && !best.finished
                && before.baseline.len() > best.baseline.len()
                && before.shares_baseline_with(&best)
            {
                best.take_baseline_of(before);
            }
            self.shown = Some(Shown::new(best));
        }
        self.chosen_for = chosen_for;
    }
}
