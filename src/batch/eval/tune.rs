//! Chooses noise, λ and α on some rows, and reports on the others.

use super::approach::Approach;
use super::evaluation::Evaluation;
use super::plan::{EVAL_VERSION, EvalRequest, PLAN_FILE};
use super::results::Results;
use super::score::Scorer;
use super::search::{Grid, SEARCH_FILE, SEARCH_ROWS_FILE, Search, SearchRow, TUNED_FILE};
use crate::analysis::{Session, Settings};
use crate::batch::journal::{Journal, check_owned, check_resumable, read_versioned, write_json};
use crate::batch::pace::{Pace, attempt};
use crate::control::Control;
use crate::error::{Result, fail};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

pub struct TuneRequest {
    pub eval: EvalRequest,
    /// Tune on all of this, instead of on a tenth of the data.
    pub validation: Option<PathBuf>,
    pub grid: Grid,
}

pub struct Tuning {
    grid: Grid,
    search: Evaluation,
    /// The keys of the rows of `search` that are used.
    keys: BTreeSet<String>,
    rows: usize,
    pub rest: Evaluation,
}

/// Version 1 had no system prompt, and did not record the model's processing, which is taken to be unchanged.
fn in_todays_form(mut started: Value, wanted: &Value) -> Value {
    if started["version"] == 1 && started["plan"].is_object() {
        started["plan"]["version"] = Value::Null;
        started["plan"]["system"] = Value::Null;
        started["plan"]["processing"] = wanted["plan"]["processing"].clone();
    }
    started["version"] = EVAL_VERSION.into();
    started
}

impl Tuning {
    pub fn prepare(TuneRequest { eval, validation, grid }: TuneRequest, control: &Control) -> Result<Self> {
        grid.points().iter().try_for_each(|point| point.over(eval.settings).check(2))?;
        check_owned(&eval.out, SEARCH_FILE, &[SEARCH_ROWS_FILE, TUNED_FILE])?;
        if eval.out.join(SEARCH_FILE).exists() {
            Search::read(&eval.out)?;
        }
        let mut rest = Evaluation::prepare(eval.clone(), control)?;
        let data = validation.clone().unwrap_or(eval.data.clone());
        let search = Evaluation::prepare(EvalRequest { data, task: Some(rest.plan.task), ..eval }, control)?;
        let mut groups = BTreeMap::new();
        for row in search.plan.select(&search.dataset) {
            let key = row?.key();
            let draw = *blake3::hash(format!("{} {key}", search.plan.settings.seed).as_bytes()).as_bytes();
            *groups.entry((draw, key)).or_insert(0) += 1;
        }
        let wanted = if validation.is_some() { search.plan.rows } else { search.plan.rows.div_ceil(10) };
        let mut keys = BTreeSet::new();
        let mut rows = 0;
        for ((_, key), size) in groups {
            if rows < wanted {
                keys.insert(key);
                rows += size;
            }
        }
        rest.plan.left_out = keys.clone();
        rest.count(control)?;
        Ok(Self { grid, search, keys, rows, rest })
    }

    fn search(&mut self, session: &mut Session, control: &Control) -> Result<()> {
        self.search.set_settings(self.rest.plan.settings);
        self.search.set_model(session)?;
        let plan = &self.search.plan;
        let out = &self.rest.request.out;
        let mut journal = Journal::<SearchRow>::lock(&out.join(SEARCH_ROWS_FILE))?;
        let identity = json!({"version": EVAL_VERSION, "plan": plan.identity(), "grid": self.grid, "rows": self.keys});
        if out.join(SEARCH_FILE).exists() {
            let started = read_versioned(&out.join(SEARCH_FILE), EVAL_VERSION)?;
            check_resumable(out, &in_todays_form(started, &identity), &identity)?;
        } else if out.join(PLAN_FILE).exists() {
            fail!("{} holds the results of `eval`; choose another folder", out.display());
        }
        write_json(&out.join(SEARCH_FILE), &identity)?;
        let mut done = 0;
        journal.replay(|_| {
            done += 1;
            Ok(())
        })?;
        let mut pace = Pace { stage: "Tuning on row", done, total: self.rows, since: None };
        let chosen = plan
            .select(&self.search.dataset)
            .filter(|row| row.as_ref().map_or(true, |row| self.keys.contains(&row.key())));
        for row in chosen.skip(done) {
            let row = row?;
            pace.next_row(control)?;
            let result = attempt(&row, |case| {
                let pictures = case.pictures()?;
                let mut scores = Vec::new();
                for (noise, lambda) in self.grid.masks() {
                    let settings = Settings { noise, lambda, ..plan.settings };
                    let mut scorer = Scorer {
                        session,
                        plan,
                        approach: Approach::FOCUS,
                        settings,
                        alphas: &self.grid.alphas,
                        control: &control.quiet(),
                    };
                    for verdict in scorer.score(case, &pictures)? {
                        let Some(&score) = verdict.scores.get(&plan.task.main_score()) else {
                            fail!("it has no words_0 and words_1 to judge the answers by");
                        };
                        scores.push(score);
                    }
                }
                Ok(scores)
            })?;
            journal.append(&SearchRow {
                row: row.number,
                id: row.id,
                group: row.group,
                error: result.clone().err(),
                scores: result.unwrap_or_default(),
            })?;
            pace.done += 1;
        }
        Ok(())
    }

    pub fn run(mut self, session: &mut Session, control: &Control) -> Result<Results> {
        self.search(session, control)?;
        let search = Search::read(&self.rest.request.out)?;
        let start = self.rest.plan.settings;
        let Some(best) = search.best(self.rest.plan.task, &start) else {
            fail!("no row could be tuned on; mend the data and use another folder\n{}", search.errors().join("\n"));
        };
        write_json(&self.rest.request.out.join(TUNED_FILE), &best)?;
        self.rest.set_settings(best.over(start));
        self.rest.start(session, control)?.finish(session, control)
    }
}
