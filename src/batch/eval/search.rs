//! The settings that tuning tries, and their scores as stored.

use super::interval::{Figure, Kind, Moments};
use super::plan::{EVAL_VERSION, Task};
use crate::analysis::Settings;
use crate::batch::journal::{read_entries, read_versioned};
use crate::error::Result;
use crate::method::Noise;
use serde::{Deserialize, Serialize};
use std::path::Path;

pub const SEARCH_FILE: &str = "search.json";
pub const SEARCH_ROWS_FILE: &str = "search.jsonl";
pub const TUNED_FILE: &str = "tuned.json";
const TUNED_VERSION: u64 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    pub noises: Vec<Noise>,
    pub lambdas: Vec<f64>,
    pub alphas: Vec<f64>,
}

/// The contents of `TUNED_FILE`, which the window can adopt.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Tuned {
    version: u64,
    pub noise: Noise,
    pub lambda: f64,
    pub alpha: f64,
}

/// A line of `SEARCH_ROWS_FILE`: the main score at each point of the grid, or none after an error.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SearchRow {
    pub row: usize,
    pub id: String,
    pub group: Option<String>,
    pub scores: Vec<f64>,
    pub error: Option<String>,
}

impl Tuned {
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        folder.join(TUNED_FILE).exists().then(|| read_versioned(&folder.join(TUNED_FILE), TUNED_VERSION)).transpose()
    }

    pub fn over(self, settings: Settings) -> Settings {
        Settings { noise: self.noise, lambda: self.lambda, alpha: self.alpha, ..settings }
    }
}

impl Grid {
    pub fn masks(&self) -> impl Iterator<Item = (Noise, f64)> {
        self.noises.iter().flat_map(|&noise| self.lambdas.iter().map(move |&lambda| (noise, lambda)))
    }

    pub fn points(&self) -> Vec<Tuned> {
        self.masks()
            .flat_map(|(noise, lambda)| {
                self.alphas.iter().map(move |&alpha| Tuned { version: TUNED_VERSION, noise, lambda, alpha })
            })
            .collect()
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Search {
    grid: Grid,
    #[serde(skip)]
    pub done: Vec<SearchRow>,
}

impl Search {
    pub fn read(folder: &Path) -> Result<Self> {
        let done = read_entries(&folder.join(SEARCH_ROWS_FILE))?;
        Ok(Self { done, ..read_versioned(&folder.join(SEARCH_FILE), EVAL_VERSION)? })
    }

    pub fn scored(&self, task: Task) -> Vec<(Tuned, Figure)> {
        let figure = |point: usize| {
            let mut moments = Moments::default();
            for row in &self.done {
                row.scores.get(point).inspect(|&&score| moments.add(score, row.group.as_deref()));
            }
            moments.figure(if task.asks_about_each_image() { Kind::Share } else { Kind::Binary })
        };
        self.grid.points().into_iter().enumerate().map(|(index, point)| (point, figure(index))).collect()
    }

    pub fn errors(&self) -> Vec<String> {
        self.done
            .iter()
            .filter_map(|row| Some(format!("Not tuned on, since it is bad: {}", row.error.as_ref()?)))
            .collect()
    }

    /// Among equals, the data gives no reason to move from where the settings `start`.
    pub fn best(&self, task: Task, start: &Settings) -> Option<Tuned> {
        let distance = |point: &Tuned| {
            f64::from(point.noise != start.noise)
                + (point.lambda - start.lambda).abs()
                + (point.alpha - start.alpha).abs()
        };
        let scored = self.scored(task).into_iter().filter(|(_, score)| score.n > 0);
        scored
            .min_by(|a, b| b.1.value.total_cmp(&a.1.value).then(distance(&a.0).total_cmp(&distance(&b.0))))
            .map(|(point, _)| point)
    }
}
