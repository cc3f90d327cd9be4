//! An evaluation before its model is loaded.

use super::plan::{EVAL_VERSION, EvalRequest, Plan};
use crate::analysis::{Session, Settings};
use crate::control::Control;
use crate::dataset::{Dataset, check_ffmpeg};
use crate::error::{Result, fail, misuse};
use crate::model::ModelInfo;
use std::collections::BTreeSet;

/// A request whose data has been read through once, so that a wrong file fails before a model is loaded.
pub struct Evaluation {
    pub request: EvalRequest,
    pub dataset: Dataset,
    pub plan: Plan,
}

impl Evaluation {
    pub fn prepare(request: EvalRequest, control: &Control) -> Result<Self> {
        request.settings.check(2)?;

        Plan::started_in(&request.out)?;
        control.report("Reading the data", 0, 1);
        let dataset = Dataset::open(&request.data)?;
        let (task, methods) = request.task_and_methods(dataset.layout)?;
        let data = std::path::absolute(&request.data).unwrap_or(request.data.clone());
        let base = if data.is_dir() { &data } else { data.parent().unwrap_or(&data) };
        let plan = Plan {
            version: EVAL_VERSION,
            files: dataset
                .files
                .iter()
                .map(|file| file.strip_prefix(base).unwrap_or(file).display().to_string())
                .collect(),
            data: data.to_string_lossy().as_ref().into(),
            data_hash: dataset.fingerprint(control)?,
            layout: dataset.layout,
            task,
            methods,
            category: request.category.clone(),
            limit: request.limit,
            left_out: BTreeSet::new(),
            shard: request.shard,
            rows: 0,
            model: ModelInfo::default(),
            model_hash: String::new(),
            processing: None,
            system: request.system.clone(),
            answer_prefix: String::new(),
            settings: request.settings,
            own_values: request.own_values.clone(),
            wording: request.wording.clone(),
            fixed_order: request.fixed_order,
            similarity: None,
        };
        plan.methods.iter().try_for_each(|&approach| plan.check(plan.settings_of(approach)))?;
        let mut evaluation = Self { request, dataset, plan };
        evaluation.count(control)?;
        Ok(evaluation)
    }

    pub fn count(&mut self, control: &Control) -> Result<()> {
        let mut rows = 0;
        let mut has_video = false;
        for row in self.plan.select(&self.dataset) {
            control.check()?;
            has_video |= row?.case.is_ok_and(|case| case.needs_ffmpeg());
            rows += 1;
        }
        if rows == 0 && !self.plan.left_out.is_empty() {
            fail!(
                "tuning would use every row of {}; give more rows, or a --validation file of others",
                self.request.data.display()
            );
        }
        if rows == 0 {
            let known: BTreeSet<String> =
                self.dataset.rows().map_while(Result::ok).filter_map(|row| row.category).collect();
            let wanted = self.plan.category.clone().unwrap_or_default();
            let known = Vec::from_iter(known);
            fail!("{} has no rows of the category {wanted}; its categories are {known:?}", self.request.data.display());
        }
        self.plan.rows = rows;
        if has_video { check_ffmpeg() } else { Ok(()) }
    }

    /// For the settings that wait for the model's defaults.
    pub fn set_settings(&mut self, settings: Settings) {
        self.plan.settings = settings;
    }

    pub fn set_model(&mut self, session: &Session) -> Result<()> {
        let depth = session.checkpoint().text.num_hidden_layers;
        let mut bands = self.plan.methods.iter().filter_map(|&approach| self.plan.settings_of(approach).layers);
        if let Some(band) = bands.find(|band| band.first >= depth) {
            misuse!("the layers {band} are beyond this model's; give some from 0 to {}", depth - 1);
        }
        self.plan.model = session.info.clone();
        self.plan.model_hash = session.checkpoint().content_hash()?;
        self.plan.processing = Some(session.checkpoint().processing.clone());
        self.plan.answer_prefix = session.checkpoint().family.conventions().answer_prefix.into();
        Ok(())
    }
}
