//! Scores a shard's rows in order, and writes each as it finishes.

use crate::analysis::{ModelInfo, Session, Settings, Similarity, cosine};
use crate::batch::journal::{Journal, VERSION};
use crate::control::Control;
use crate::dataset::{Case, Dataset, Row, check_ffmpeg};
use crate::error::{Error, Result, catch_panic, fail};
use crate::report::Report;
use std::collections::BTreeSet;
use std::time::Instant;
use super::plan::{EvalRequest, Plan, ROWS_FILE, Task};
use super::results::{Results, RowResult, Scored};
use super::score::Scorer;

const TEXT_CHARACTERS: usize = 200;

/// A request whose data has been read through once, so that a wrong file fails before a model is loaded.
pub struct Evaluation {
    pub request: EvalRequest,
    pub dataset: Dataset,
    pub plan: Plan,
}

/// Reports progress with the time left, at the pace of this sitting.
pub struct Pace<'a> {
    pub stage: &'a str,
    pub done: usize,
    pub total: usize,
    pub since: Option<(Instant, usize)>,
}

impl Pace<'_> {
    pub fn next_row(&mut self, control: &Control) -> Result<()> {
        let (start, done_then) = *self.since.get_or_insert((Instant::now(), self.done));
        let left = (self.done > done_then).then(|| {
            let left =
                start.elapsed().mul_f64(self.total.saturating_sub(self.done) as f64 / (self.done - done_then) as f64);
            format!(", about {} left", indicatif::HumanDuration(left))
        });
        control.report(
            format!("{} {} of {}{}", self.stage, self.done + 1, self.total, left.unwrap_or_default()),
            self.done,
            self.total,
        );
        self.done += 1;
        control.check()
    }
}

/// A failure of one row's work as a message, so that the run goes on.
pub fn attempt<T>(row: &Row, work: impl FnOnce(&Case) -> Result<T>) -> Result<Result<T, String>> {
    match catch_panic(|| work(row.case.as_ref().map_err(Error::clone)?)) {
        Err(Error::Cancelled) => Err(Error::Cancelled),
        result => Ok(result.map_err(|cause| format!("{}: {cause}", row.place))),
    }
}

impl Evaluation {
    pub fn prepare(request: EvalRequest, control: &Control) -> Result<Self> {
        request.settings.check(2)?;
        Report::paths_in(&request.out).iter().try_for_each(|path| Report::check_destination(path))?;
        Plan::started_in(&request.out)?;
        control.report("Reading the data", 0, 1);
        let dataset = Dataset::open(&request.data)?;
        let (task, methods) = request.task_and_methods(dataset.layout)?;
        let data = std::path::absolute(&request.data).unwrap_or(request.data.clone());
        let base = if data.is_dir() { &data } else { data.parent().unwrap_or(&data) };
        let plan = Plan {
            version: VERSION,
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
            answer_prefix: String::new(),
            settings: request.settings,
            wording: request.wording.clone(),
            fixed_order: request.fixed_order,
            similarity: None,
        };
        let mut evaluation = Self { request, dataset, plan };
        evaluation.count(control)?;
        Ok(evaluation)
    }

    pub fn count(&mut self, control: &Control) -> Result<()> {
        let (mut rows, mut has_video) = (0, false);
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
            let (wanted, known) = (self.plan.category.clone().unwrap_or_default(), Vec::from_iter(known));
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
        self.plan.model = session.info.clone();
        self.plan.model_hash = session.checkpoint().content_hash()?;
        self.plan.answer_prefix = session.checkpoint().family.conventions().answer_prefix.into();
        Ok(())
    }

    /// Starts or resumes, and writes the reports into the folder.
    pub fn run(mut self, session: &mut Session, control: &Control) -> Result<Results> {
        self.set_model(session)?;
        let Self { request: EvalRequest { out, similarity, .. }, dataset, mut plan } = self;
        let mut journal = Journal::<RowResult>::lock(&out.join(ROWS_FILE))?;
        // A resumed run keeps its measure, even if CLIP has come within reach since.
        let earlier = Plan::started_in(&out)?.and_then(|plan| plan.similarity);
        let choice = earlier.filter(|_| similarity == "auto").unwrap_or(similarity);
        let similarity = (plan.task == Task::Leakage).then(|| Similarity::open(&choice, control)).transpose()?;
        plan.similarity = similarity.as_ref().map(|similarity| similarity.name.clone());
        plan.claim(&out)?;
        let mut pace = Pace { stage: "Row", done: 0, total: plan.rows_in_shard(), since: None };
        let (mut last, mut had_bad_rows) = (0, false);
        let shard = || plan.select(&dataset).skip(plan.shard.index - 1).step_by(plan.shard.count);
        let mut to_do = shard();
        control.report("Checking the rows that are done", 0, 1);
        journal.replay(|old| {
            control.check()?;
            let row = to_do.find(|row| row.as_ref().map_or(true, |row| row.number >= old.row)).transpose()?;
            if let Some(row) = row.filter(|row| !old.has_the_images_of(row)) {
                fail!(
                    "an image of {} has changed since it was scored into {}; restore it, or choose another folder",
                    row.place,
                    out.display()
                );
            }
            (pace.done, last, had_bad_rows) = (pace.done + 1, old.row, had_bad_rows || old.error.is_some());
            Ok(())
        })?;
        let mut result_of = |row: Row| -> Result<RowResult> {
            let result = attempt(&row, |case| score(session, &plan, similarity.as_ref(), case, &control.quiet()))?;
            // Rows share no text, and their images' encodings are on disk.
            session.engine.clear_memory();
            let Row { number, id, category, group, .. } = row;
            Ok(RowResult { row: number, id, category, group, error: result.clone().err(), scored: result.ok() })
        };
        for row in to_do {
            pace.next_row(control)?;
            journal.append(&result_of(row?)?)?;
        }
        // Their cause may be gone, such as a missing file or a lack of memory.
        if had_bad_rows {
            control.report("Trying the bad rows again", 0, 1);
            let mut rows = shard();
            journal.rewrite(|old| match rows.next().transpose()? {
                Some(row) if old.error.is_some() && old.row == row.number && old.row <= last => result_of(row),
                _ => Ok(old),
            })?;
        }
        let results = Results::read(std::slice::from_ref(&out), drop)?;
        let report = results.report();
        Report::paths_in(&out).iter().try_for_each(|path| report.write(path))?;
        Ok(results)
    }
}

fn score(
    session: &mut Session,
    plan: &Plan,
    similarity: Option<&Similarity>,
    case: &Case,
    control: &Control,
) -> Result<Scored> {
    let (pictures, settings) = (case.pictures()?, plan.settings);
    let mut scored = Scored {
        text: case.text().chars().take(TEXT_CHARACTERS).collect(),
        images: pictures.len(),
        images_hash: case.images_hash(),
        similarity: None,
        verdicts: Default::default(),
    };
    for &approach in &plan.methods {
        let mut scorer = Scorer { session, plan, approach, settings, alphas: &[settings.alpha], control };
        scored.verdicts.insert(approach, scorer.score(case, &pictures)?.remove(0));
    }
    if let Some(similarity) = similarity {
        let mut embed = |image: usize| similarity.embed(session, &pictures[image], settings.detail, control);
        scored.similarity = Some(cosine(&embed(0)?, &embed(1)?));
    }
    Ok(scored)
}
