//! What a user asks to have scored, and all that the scores depend on.

use super::approach::Approach;
use super::verdict::Metric;
use crate::analysis::{Settings, Values, Wording};
use crate::batch::journal::{check_owned, check_resumable, read_versioned, write_json};
use crate::dataset::{Dataset, Layout, Row};
use crate::error::{Result, fail, misuse};
use crate::method::Parameter;
use crate::model::{ModelInfo, Processing};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use strum::{Display, VariantArray};

/// Version 2 added the system prompt, and the digests of the model's processing. Version 3 added the describe task,
/// L and pooled C. Version 4 added labels, recipes, and values of a method's own.
pub const EVAL_VERSION: u64 = 4;
pub const PLAN_FILE: &str = "eval.json";
pub const ROWS_FILE: &str = "rows.jsonl";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Task {
    Leakage,
    Describe,
    Match,
    Qa,
}

impl Task {
    /// The score that tuning maximises, and by which a row counts as fixed or broken.
    pub fn main_score(self) -> Metric {
        match self {
            Self::Leakage | Self::Qa => Metric::Accuracy,
            Self::Describe => Metric::Right,
            Self::Match => Metric::Image,
        }
    }

    pub fn main_label(self) -> &'static str {
        match self {
            Self::Leakage | Self::Qa => "accuracy",
            Self::Describe => "share of right answers",
            Self::Match => "Image score",
        }
    }

    /// It asks about each image of a pair in turn, so a row's scores are shares, and it has an L.
    pub fn asks_about_each_image(self) -> bool {
        matches!(self, Self::Leakage | Self::Describe)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub index: usize,
    pub count: usize,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 1, count: 1 };
}

impl std::str::FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse =
            |(index, count): (&str, &str)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? });
        let is_sound = |shard: &Self| (1..=shard.count).contains(&shard.index) && shard.count <= 100_000;
        text.split_once('/').and_then(parse).filter(is_sound).ok_or("write I/N with I from 1 to N, such as 2/8")
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct EvalRequest {
    pub data: PathBuf,
    pub out: PathBuf,
    /// `None` is leakage for pairs, and qa for questions.
    pub task: Option<Task>,
    /// Beside the baseline. Empty is FOCUS and the VCD variant.
    pub methods: Vec<Approach>,
    pub category: Option<String>,
    pub limit: Option<usize>,
    pub shard: Shard,
    pub settings: Settings,
    /// Where a method departs from `settings`.
    pub own_values: BTreeMap<Approach, Values>,
    pub system: Option<String>,
    pub wording: Wording,
    pub fixed_order: bool,
    /// "auto", "tower", or a CLIP model's hub id or folder.
    pub similarity: String,
}

impl EvalRequest {
    pub fn new(data: PathBuf, out: PathBuf, settings: Settings) -> Self {
        Self {
            data,
            out,
            task: None,
            methods: Vec::new(),
            category: None,
            limit: None,
            shard: Shard::WHOLE,
            settings,
            own_values: BTreeMap::new(),
            system: None,
            wording: Wording::default(),
            fixed_order: false,
            similarity: "auto".into(),
        }
    }

    pub fn task_and_methods(&self, layout: Layout) -> Result<(Task, Vec<Approach>)> {
        let task = self.task.unwrap_or(if layout.has_pairs() { Task::Leakage } else { Task::Qa });
        if (task == Task::Qa) == layout.has_pairs() {
            let fitting = if layout.has_pairs() { "leakage, describe or match" } else { "qa" };
            misuse!(
                "the {} task does not fit the {} layout of {}; use {fitting}",
                task,
                layout.name(),
                self.data.display()
            );
        }
        let mut methods = BTreeSet::from_iter(if self.methods.is_empty() {
            vec![Approach::FOCUS, Approach::VCD]
        } else {
            self.methods.clone()
        });
        methods.extend([Approach::BASELINE].into_iter().chain((task == Task::Leakage).then_some(Approach::FOCUS)));
        if !task.asks_about_each_image() && methods.iter().any(|approach| approach.method.takes(Parameter::Target)) {
            misuse!(
                "targeted decoding must be told which image is meant, which only the leakage and describe tasks know"
            );
        }
        if task.asks_about_each_image() && methods.contains(&Approach::CHAIN) {
            misuse!("the chain is scored on whole questions; use --task match");
        }
        Ok((task, methods.into_iter().collect()))
    }
}

/// The contents of `PLAN_FILE`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub version: u64,
    pub data: PathBuf,
    pub files: Vec<String>,
    pub data_hash: String,
    pub layout: Layout,
    pub task: Task,
    pub methods: Vec<Approach>,
    pub category: Option<String>,
    pub limit: Option<usize>,
    /// The keys of the rows that settings were tuned on.
    pub left_out: BTreeSet<String>,
    pub shard: Shard,
    /// In all shards together.
    pub rows: usize,
    pub model: ModelInfo,
    pub model_hash: String,
    /// Unknown for a run that was started in version 1.
    pub processing: Option<Processing>,
    pub answer_prefix: String,
    pub settings: Settings,
    /// Where a method departs from `settings`: by its own starting α, or after tuning.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub own_values: BTreeMap<Approach, Values>,
    pub system: Option<String>,
    pub wording: Wording,
    pub fixed_order: bool,
    /// What measures image similarity, for the leakage task.
    pub similarity: Option<String>,
}

impl Plan {
    pub fn settings_of(&self, approach: Approach) -> Settings {
        approach
            .over(self.own_values.get(&approach).map_or(self.settings, |values| values.over(self.settings)))
            .effective()
    }

    /// Refuses settings that no row could be scored with.
    pub fn check(&self, settings: Settings) -> Result<()> {
        Settings { target: Some(1), ..settings }.check(2)?;
        if self.task == Task::Qa { Ok(()) } else { settings.check_fit(2) }
    }

    /// The rows of all shards.
    pub fn select(&self, dataset: &Dataset) -> impl Iterator<Item = Result<Row>> + Send + use<> {
        let wanted = self.category.as_ref().map(|category| category.to_lowercase());
        let in_category = move |row: &Row| {
            // A row that could not be read may be of any category.
            wanted.is_none()
                || (row.case.is_err() && row.category.is_none())
                || row.category.as_ref().map(|category| category.to_lowercase()) == wanted
        };
        let limited = dataset
            .rows()
            .filter(move |row| row.as_ref().map_or(true, &in_category))
            .take(self.limit.unwrap_or(usize::MAX));
        let left_out = self.left_out.clone();
        limited.filter(move |row| left_out.is_empty() || !row.as_ref().is_ok_and(|row| left_out.contains(&row.key())))
    }

    pub fn select_shard(&self, dataset: &Dataset) -> impl Iterator<Item = Result<Row>> + Send + use<> {
        self.select(dataset).skip(self.shard.index - 1).step_by(self.shard.count)
    }

    pub fn rows_in_shard(&self) -> usize {
        (self.rows + self.shard.count - self.shard.index) / self.shard.count
    }

    /// What must be equal for rows to be counted together. Paths and the kind of processor may differ between machines.
    pub fn identity(&self) -> Value {
        let mut identity = json!(self);
        for key in ["version", "data", "files", "model"] {
            identity[key].take();
        }
        identity["device"] = json!(self.model.device.split(' ').next());
        identity
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let plan: Self = read_versioned(&folder.join(PLAN_FILE), EVAL_VERSION)?;
        if format!("{}/{}", plan.shard.index, plan.shard.count).parse::<Shard>().is_err()
            || plan.methods.first() != Some(&Approach::BASELINE)
        {
            fail!("{} is damaged; restore it, or start again in another folder", folder.join(PLAN_FILE).display());
        }
        Ok(plan)
    }

    /// The plan that `folder` was started with, if any. A folder with someone else's file of our names is refused.
    pub fn started_in(folder: &Path) -> Result<Option<Self>> {
        check_owned(folder, PLAN_FILE, &[ROWS_FILE])?;
        folder.join(PLAN_FILE).exists().then(|| Self::read(folder)).transpose()
    }

    /// Starts `folder`, or checks that it was started with this plan.
    pub fn claim(&self, folder: &Path) -> Result<()> {
        if let Some(mut started) = Self::started_in(folder)? {
            started.processing = started.processing.or(self.processing.clone());
            check_resumable(folder, &started.identity(), &self.identity())?;
        }
        write_json(&folder.join(PLAN_FILE), self)
    }
}
