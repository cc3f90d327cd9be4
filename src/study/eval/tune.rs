//! Chooses noise, λ and α on some rows, and reports on the others.

use super::interval::{Kind, Moments};
use super::report::Report;
use super::run::{Pace, attempt};
use super::score::Scorer;
use super::tables::{Table, points};
use super::{Approach, EvalRequest, Evaluation, Figure, Task};
use crate::control::Control;
use crate::error::{Result, fail};
use crate::focus::Noise;
use crate::study::journal::{Journal, VERSION, difference, read_versioned, write_json};
use crate::study::{Session, Settings};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const SEARCH_FILE: &str = "search.json";
const SEARCH_ROWS_FILE: &str = "search.jsonl";
const TUNED_FILE: &str = "tuned.json";
/// Below this many rows, the choice is mostly luck.
const FEW_ROWS: usize = 30;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Grid {
    pub noises: Vec<Noise>,
    pub lambdas: Vec<f64>,
    pub alphas: Vec<f64>,
}

pub struct TuneRequest {
    pub eval: EvalRequest,
    /// Tune on all of this, instead of on a tenth of the data.
    pub validation: Option<PathBuf>,
    pub grid: Grid,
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
#[derive(Serialize, Deserialize)]
struct SearchRow {
    row: usize,
    id: String,
    scores: Vec<f64>,
    error: Option<String>,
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
    fn masks(&self) -> impl Iterator<Item = (Noise, f64)> {
        self.noises.iter().flat_map(|&noise| self.lambdas.iter().map(move |&lambda| (noise, lambda)))
    }

    fn points(&self) -> Vec<Tuned> {
        self.masks()
            .flat_map(|(noise, lambda)| {
                self.alphas.iter().map(move |&alpha| Tuned { version: VERSION, noise, lambda, alpha })
            })
            .collect()
    }
}

pub struct Tuning {
    grid: Grid,
    search: Evaluation,
    /// The keys of the rows of `search` that are used.
    keys: BTreeSet<String>,
    rows: usize,
    pub rest: Evaluation,
}

impl Tuning {
    pub fn prepare(TuneRequest { eval, validation, grid }: TuneRequest) -> Result<Self> {
        grid.points().iter().try_for_each(|point| point.over(eval.settings).check(2))?;
        let mut rest = Evaluation::prepare(eval.clone())?;
        let data = validation.clone().unwrap_or(eval.data.clone());
        let search = Evaluation::prepare(EvalRequest { data, task: Some(rest.plan.task), ..eval })?;
        let mut groups = BTreeMap::new();
        for row in search.plan.select(&search.dataset) {
            let key = row?.key();
            let draw = *blake3::hash(format!("{} {key}", search.plan.settings.seed).as_bytes()).as_bytes();
            *groups.entry((draw, key)).or_insert(0) += 1;
        }
        let wanted = if validation.is_some() { search.plan.rows } else { search.plan.rows.div_ceil(10) };
        let (mut keys, mut rows) = (BTreeSet::new(), 0);
        for ((_, key), size) in groups {
            if rows < wanted {
                keys.insert(key);
                rows += size;
            }
        }
        rest.plan.left_out = keys.clone();
        rest.count()?;
        Ok(Self { grid, search, keys, rows, rest })
    }

    fn search(&mut self, session: &mut Session, control: &Control) -> Result<Vec<SearchRow>> {
        self.search.set_settings(self.rest.plan.settings);
        self.search.set_model(session)?;
        let (plan, out) = (&self.search.plan, &self.rest.request.out);
        let mut journal = Journal::<SearchRow>::lock(&out.join(SEARCH_ROWS_FILE))?;
        let identity = json!({"version": VERSION, "plan": plan.identity(), "grid": self.grid, "rows": self.keys});
        if out.join(SEARCH_FILE).exists()
            && let Some(change) = difference(&read_versioned::<Value>(&out.join(SEARCH_FILE))?, &identity)
        {
            fail!(
                "{} was started with {change}; resume it with the same settings, or choose another folder",
                out.display()
            );
        }
        if !out.join(SEARCH_FILE).exists() && out.join(super::plan::PLAN_FILE).exists() {
            fail!("{} holds the results of `eval`; choose another folder", out.display());
        }
        write_json(&out.join(SEARCH_FILE), &identity)?;
        let mut done = Vec::new();
        journal.replay(|row| done.push(row))?;
        let mut pace = Pace { stage: "Tuning on row", done: done.len(), total: self.rows, since: None };
        let chosen = plan
            .select(&self.search.dataset)
            .filter(|row| row.as_ref().map_or(true, |row| self.keys.contains(&row.key())));
        for row in chosen.skip(done.len()) {
            let row = row?;
            pace.next_row(control)?;
            let result = attempt(&row, |case| {
                let (pictures, mut scores) = (case.pictures()?, Vec::new());
                for (noise, lambda) in self.grid.masks() {
                    let settings = Settings { noise, lambda, ..plan.settings };
                    let mut scorer = Scorer {
                        session,
                        plan,
                        approach: Approach::Focus,
                        settings,
                        alphas: &self.grid.alphas,
                        control: &control.quiet(),
                    };
                    scores.extend(
                        scorer.score(case, &pictures)?.iter().map(|verdict| verdict.scores[plan.task.main_score()]),
                    );
                }
                Ok(scores)
            })?;
            done.push(SearchRow {
                row: row.number,
                id: row.id,
                error: result.clone().err(),
                scores: result.unwrap_or_default(),
            });
            journal.append(&done[done.len() - 1])?;
        }
        Ok(done)
    }

    pub fn run(mut self, session: &mut Session, control: &Control) -> Result<Report> {
        let rows = self.search(session, control)?;
        let (task, start, out) = (self.rest.plan.task, self.rest.plan.settings, self.rest.request.out.clone());
        let figure = |point: usize| {
            let mut moments = Moments::default();
            rows.iter().filter_map(|row| row.scores.get(point)).for_each(|&score| moments.add(score));
            moments.figure(if task == Task::Leakage { Kind::Share } else { Kind::Binary })
        };
        let scored: Vec<(Tuned, Figure)> =
            self.grid.points().into_iter().enumerate().map(|(index, point)| (point, figure(index))).collect();
        let errors: Vec<String> = rows
            .iter()
            .filter_map(|row| Some(format!("Not tuned on, since it is bad: {}", row.error.as_ref()?)))
            .collect();
        // Among equals, the data gives no reason to move from where the settings started.
        let distance = |point: &Tuned| {
            f64::from(point.noise != start.noise)
                + (point.lambda - start.lambda).abs()
                + (point.alpha - start.alpha).abs()
        };
        let best = scored
            .iter()
            .min_by(|a, b| b.1.value.total_cmp(&a.1.value).then(distance(&a.0).total_cmp(&distance(&b.0))));
        let Some(&(best, score)) = best.filter(|(_, score)| score.n > 0) else {
            fail!("no row could be tuned on; mend the data and use another folder\n{}", errors.join("\n"));
        };
        write_json(&out.join(TUNED_FILE), &best)?;
        self.rest.set_settings(best.over(start));
        let mut report = self.rest.run(session, control)?.report();
        let ties = scored.iter().filter(|(_, other)| other.value == score.value).count();
        let (label, n) = (task.main_label(), score.n);
        report.heading.insert(0, format!(
            "Chosen on {n} rows for the best {label}: {} noise, λ {}, α {}. {ties} of {} settings did as well; this is the nearest to the starting one.",
            best.noise.name(), best.lambda, best.alpha, scored.len()
        ));
        report.warnings.extend(
            errors
                .into_iter()
                .chain((n < FEW_ROWS).then(|| format!("With only {n} rows to tune on, the choice is largely chance."))),
        );
        report.tables.extend(ablations(&scored, best, label));
        let grid: Value = scored.iter().map(|(point, score)| json!({"noise": point.noise, "lambda": point.lambda, "alpha": point.alpha, "score": score})).collect();
        let ids: Vec<_> = rows.iter().map(|row| json!({"row": row.row, "id": row.id})).collect();
        report.json["warnings"] = json!(report.warnings);
        report.json["tuning"] = json!({"noise": best.noise, "lambda": best.lambda, "alpha": best.alpha, "score": score, "ties": ties, "rows": ids, "grid": grid});
        report.write_all(&out, "report").map(|()| report)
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
