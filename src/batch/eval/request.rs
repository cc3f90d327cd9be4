//! What a user asks to have scored.

use super::approach::Approach;
use super::verdict::Metric;
use crate::analysis::{Settings, Wording};
use crate::dataset::{Layout, ReadingOptions};
use crate::error::{Result, misuse};
use crate::method::{Parameter, Values};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use strum::{Display, VariantArray};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Task {
    #[default]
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

    /// Whether the task asks about each image of a pair in turn, so that a row's scores are shares, and it has an L.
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

impl Default for Shard {
    fn default() -> Self {
        Self { index: 1, count: 1 }
    }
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

#[derive(Debug, Clone, Default, PartialEq)]
pub struct EvalRequest {
    pub data: PathBuf,
    pub out: PathBuf,
    /// `None` is leakage for pairs, and qa for questions.
    pub task: Option<Task>,
    /// The approaches beside the baseline. Empty is FOCUS and the VCD variant.
    pub methods: Vec<Approach>,
    pub category: Option<String>,
    pub limit: Option<usize>,
    pub reading: ReadingOptions,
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
        Self { data, out, settings, similarity: "auto".into(), ..Self::default() }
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
