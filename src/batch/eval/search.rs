//! The settings that tuning tries, their scores as stored, and the tables made from those.

use crate::analysis::Settings;
use crate::batch::journal::{VERSION, read_lines, read_versioned};
use crate::error::Result;
use crate::method::Noise;
use crate::report::{Report, Table, points};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::path::Path;
use super::interval::{Figure, Kind, Moments};
use super::plan::Task;

pub const SEARCH_FILE: &str = "search.json";
pub const SEARCH_ROWS_FILE: &str = "search.jsonl";
pub const TUNED_FILE: &str = "tuned.json";
/// Below this many rows, the choice is mostly luck.
const FEW_ROWS: usize = 30;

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
    pub scores: Vec<f64>,
    pub error: Option<String>,
}

impl Tuned {
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        folder.join(TUNED_FILE).exists().then(|| read_versioned(&folder.join(TUNED_FILE))).transpose()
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
                self.alphas.iter().map(move |&alpha| Tuned { version: VERSION, noise, lambda, alpha })
            })
            .collect()
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Search {
    grid: Grid,
    #[serde(skip)]
    done: Vec<SearchRow>,
}

impl Search {
    pub fn read(folder: &Path) -> Result<Self> {
        let done =
            read_lines(&folder.join(SEARCH_ROWS_FILE))?.map(|line| line.map(|(row, _)| row)).collect::<Result<_>>()?;
        Ok(Self { done, ..read_versioned(&folder.join(SEARCH_FILE))? })
    }

    fn scored(&self, task: Task) -> Vec<(Tuned, Figure)> {
        let figure = |point: usize| {
            let mut moments = Moments::default();
            self.done.iter().filter_map(|row| row.scores.get(point)).for_each(|&score| moments.add(score));
            moments.figure(if task == Task::Leakage { Kind::Share } else { Kind::Binary })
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

    pub fn add_to(&self, report: &mut Report, task: Task, best: Tuned) {
        let scored = self.scored(task);
        let Some(&(_, score)) = scored.iter().find(|(point, _)| *point == best) else { return };
        let ties = scored.iter().filter(|(_, other)| other.value == score.value).count();
        let (label, n, noise, Tuned { lambda, alpha, .. }, tried) =
            (task.main_label(), score.n, best.noise.name(), best, scored.len());
        let choice = format!("Chosen on {n} rows for the best {label}: {noise} noise, λ {lambda}, α {alpha}.");
        report.heading.insert(
            0,
            format!("{choice} Settings with that score: {ties} of {tried}; the nearest to the starting one is taken."),
        );
        report.warnings.extend(self.errors());
        report
            .warnings
            .extend((n < FEW_ROWS).then(|| format!("With only {n} rows to tune on, the choice is largely chance.")));
        report.tables.extend(ablations(&scored, best, label));
        let point = |point: &Tuned, score: &Figure| json!({"noise": point.noise, "lambda": point.lambda, "alpha": point.alpha, "score": score});
        let mut tuning = point(&best, &score);
        tuning["ties"] = ties.into();
        tuning["rows"] = self.done.iter().map(|row| json!({"row": row.row, "id": row.id})).collect();
        tuning["grid"] = scored.iter().map(|(each, score)| point(each, score)).collect::<Value>();
        (report.json["warnings"], report.json["tuning"]) = (json!(report.warnings), tuning);
    }
}

/// The paper's Table 6: one setting varies while the others stay as chosen.
fn ablations(scored: &[(Tuned, Figure)], best: Tuned, label: &str) -> [Table; 3] {
    let names =
        |point: &Tuned| [point.noise.name().to_owned(), format!("λ {}", point.lambda), format!("α {}", point.alpha)];
    [0, 1, 2].map(|varied| {
        let line = scored
            .iter()
            .filter(|(point, _)| (0..3).all(|other| other == varied || names(point)[other] == names(&best)[other]));
        let rows = line.map(|(point, score)| (names(point)[varied].clone(), vec![points(*score, false)])).collect();
        Table::new(
            format!("Ablation of {}, on the {} tuning rows", ["the noise", "λ", "α"][varied], scored[0].1.n),
            &[&format!("FOCUS's {label}")],
            rows,
        )
    })
}
