//! Chooses each method's parameters on some rows, and reports on the others.

use super::approach::Approach;
use super::evaluation::Evaluation;
use super::grid::Grid;
use super::plan::{EVAL_VERSION, EvalRequest, PLAN_FILE, Plan};
use super::results::Results;
use super::score::Scorer;
use super::search::{
    SEARCH_FILE, SEARCH_ROWS_FILE, Search, SearchRow, TUNED_FILE, Tuned, advice_on_few_rows, read_search_file,
};
use crate::analysis::{Session, Settings};
use crate::batch::journal::{Journal, check_owned, check_resumable, write_json};
use crate::batch::pace::{Pace, attempt};
use crate::control::Control;
use crate::dataset::Case;
use crate::error::{Result, fail, misuse};
use crate::method::{Layers, Parameter};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

type Grids = BTreeMap<Approach, Grid>;

pub struct TuneRequest {
    pub eval: EvalRequest,
    /// Tune on all of this, instead of on a tenth of the data.
    pub validation: Option<PathBuf>,
    pub grid: Grid,
}

pub struct Tuning {
    grid: Grid,
    /// Those whose parameters are searched.
    tuned: BTreeSet<Approach>,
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

/// The methods that were named and have parameters, or else FOCUS.
fn tunable(eval: &EvalRequest) -> BTreeSet<Approach> {
    let has_parameters = |approach: &Approach| {
        let parameters = [Parameter::Lambda, Parameter::Alpha, Parameter::Gain, Parameter::Layers];
        parameters.into_iter().any(|parameter| approach.over(eval.settings).takes(parameter))
    };
    let named: BTreeSet<Approach> = eval.methods.iter().copied().filter(has_parameters).collect();
    if named.is_empty() { [Approach::FOCUS].into() } else { named }
}

/// The main score of one row at each point of each grid.
fn score_points(session: &mut Session, plan: &Plan, grids: &Grids, case: &Case, control: &Control) -> Result<Vec<f64>> {
    let pictures = case.pictures()?;
    let mut scores = Vec::new();
    for (&approach, grid) in grids {
        let start = plan.settings_of(approach);
        let alphas = if grid.alphas.is_empty() { &[start.alpha][..] } else { &grid.alphas };
        for values in grid.runs() {
            let mut scorer = Scorer { session, plan, approach, settings: values.over(start), alphas, control };
            for verdict in scorer.score(case, &pictures)? {
                let Some(&score) = verdict.scores.get(&plan.task.main_score()) else {
                    fail!("it has no words_0 and words_1 to judge the answers by");
                };
                scores.push(score);
            }
        }
    }
    Ok(scores)
}

impl Tuning {
    pub fn prepare(TuneRequest { eval, validation, grid }: TuneRequest, control: &Control) -> Result<Self> {
        check_owned(&eval.out, SEARCH_FILE, &[SEARCH_ROWS_FILE, TUNED_FILE])?;
        let tuned = if eval.out.join(SEARCH_FILE).exists() {
            // A search that an earlier release began goes on as it was, with FOCUS alone.
            Search::read(&eval.out)?.grids.into_keys().collect()
        } else {
            tunable(&eval)
        };
        let mut rest = Evaluation::prepare(eval.clone(), control)?;
        grid.points().iter().try_for_each(|point| point.over(eval.settings).check(2))?;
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
        Ok(Self { grid, tuned, search, keys, rows, rest })
    }

    /// Known before the search, which may be long.
    pub fn warning(&self) -> Option<String> {
        advice_on_few_rows(self.rows)
    }

    fn grids(&self, depth: usize) -> Result<Grids> {
        if let Some(band) = self.grid.layers.iter().find(|band| band.first >= depth) {
            misuse!("the layers {band} are beyond this model's; give some from 0 to {}", depth - 1);
        }
        let grid = |&approach: &Approach| {
            (approach, self.grid.for_method(approach, &self.rest.plan.settings_of(approach), depth))
        };
        Ok(self.tuned.iter().map(grid).collect())
    }

    fn search(&mut self, session: &mut Session, control: &Control) -> Result<()> {
        self.search.set_settings(self.rest.plan.settings);
        self.search.set_model(session)?;
        let grids = self.grids(session.checkpoint().text.num_hidden_layers)?;
        let plan = &self.search.plan;
        let out = &self.rest.request.out;
        let mut journal = Journal::<SearchRow>::lock(&out.join(SEARCH_ROWS_FILE))?;
        let identity = json!({"version": EVAL_VERSION, "plan": plan.identity(), "grids": grids, "rows": self.keys});
        if out.join(SEARCH_FILE).exists() {
            let started = read_search_file(out)?;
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
            let result = attempt(&row, |case| score_points(session, plan, &grids, case, &control.quiet()))?;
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
        let depth = session.checkpoint().text.num_hidden_layers;
        let plan = &mut self.rest.plan;
        let mut chosen = BTreeMap::new();
        for &approach in &self.tuned {
            let start = plan.settings_of(approach);
            let start = Settings { layers: Some(Layers::within(start.layers, depth)), ..start };
            let Some(best) = search.best(approach, plan.task, &start) else {
                fail!("no row could be tuned on; mend the data and use another folder\n{}", search.errors().join("\n"));
            };
            chosen.insert(approach, best);
        }
        let mut own = chosen.clone();
        // FOCUS's choice is the run's, so that the VCD variant follows it unless it was named.
        plan.settings = own.remove(&Approach::FOCUS).map_or(plan.settings, |values| values.over(plan.settings));
        plan.own_values.extend(own);
        let first = plan.settings_of(self.tuned.first().copied().unwrap_or(Approach::FOCUS));
        write_json(&self.rest.request.out.join(TUNED_FILE), &Tuned::new(&first, chosen))?;
        self.rest.start(session, control)?.finish(session, control)
    }
}
