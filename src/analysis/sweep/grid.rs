//! A sweep, as far as it has come.

use super::axis::Axis;
use super::run::{Subject, SweepReading, SweepRun};
use crate::analysis::{Changes, Comparison, ProbeRequest, Request, Rule, Settings, Side};
use crate::method::{Domain, Parameter};
use crate::model::{ModelInfo, ModelSpec};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sweep {
    pub request: Request,
    pub subject: Subject,
    pub model: ModelInfo,
    /// The model's number of layers.
    pub depth: usize,
    /// The baseline's reply to `request`.
    pub baseline: Vec<u32>,
    pub down: Axis,
    pub across: Axis,
    /// Each row fills from the left.
    pub rows: Vec<Vec<SweepReading>>,
}

impl Sweep {
    /// An empty sweep of `request`, which `comparison` answered.
    pub fn new(request: Request, comparison: &Comparison, subject: Subject, depth: usize) -> Self {
        let model = comparison.model.clone();
        let baseline = comparison.reply(Side::Baseline);
        let [down, across] = Axis::both(&request.settings.spec, depth);
        Self { rows: vec![Vec::new(); down.stops.len()], request, subject, model, depth, baseline, down, across }
    }

    /// `settings` with the values of a cell.
    pub fn over(&self, row: usize, column: usize, settings: &Settings) -> Settings {
        settings.with_spec(self.across.stops[column].over(&self.down.stops[row].over(&settings.spec)))
    }

    /// Such as "λ 0.2, α 0.7".
    pub fn cell_name(&self, row: usize, column: usize) -> String {
        format!("{}, {}", self.down.stops[row].heading, self.across.stops[column].heading)
    }

    /// The row and the column of every cell.
    pub fn cells(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let columns = self.across.stops.len();
        (0..self.rows.len()).flat_map(move |row| (0..columns).map(move |column| (row, column)))
    }

    /// The cell that has the values of `settings`.
    pub fn cell_of(&self, settings: &Settings) -> Option<(usize, usize)> {
        let as_run = |settings: &Settings| settings.spec.within(self.depth);
        let is_same_method = settings.spec.method == self.request.settings.spec.method;
        self.cells()
            .find(|&(row, column)| is_same_method && as_run(&self.over(row, column, settings)) == as_run(settings))
    }

    pub fn varies(&self, parameter: Parameter) -> bool {
        self.down.varies(parameter) || self.across.varies(parameter)
    }

    fn cells_per_run(&self) -> usize {
        self.across.cells_per_run(&self.subject)
    }

    /// How many runs a sweep would take. `None` if that depends on a `depth` that is not known yet.
    pub fn runs_for(settings: &Settings, subject: &Subject, depth: Option<usize>) -> Option<usize> {
        let has_layers = settings.spec.parameters().any(|parameter| parameter.domain() == Domain::Layers);
        let [down, across] = Axis::both(&settings.spec, depth.or((!has_layers).then_some(1))?);
        Some(down.stops.len() * across.stops.len() / across.cells_per_run(subject))
    }

    pub fn runs(&self) -> usize {
        self.cells().count() / self.cells_per_run()
    }

    pub fn runs_done(&self) -> usize {
        self.rows.iter().map(Vec::len).sum::<usize>() / self.cells_per_run()
    }

    /// The next run, and the row that its readings extend. Rows nearest the request's own λ come first.
    pub fn next_run(&self) -> Option<(usize, SweepRun)> {
        let own = &self.request.settings;
        let distance = |row: &usize| ((self.over(*row, 0, own).lambda() - own.lambda()).abs() * 100.0).round() as u32;
        let row =
            (0..self.rows.len()).filter(|&row| self.rows[row].len() < self.across.stops.len()).min_by_key(distance)?;
        let first = self.rows[row].len();
        let columns = (first..self.across.stops.len()).take(self.cells_per_run());
        let alphas = columns.map(|column| self.over(row, column, own).alpha()).collect();
        Some((
            row,
            SweepRun { request: self.request.with(self.over(row, first, own)), subject: self.subject.clone(), alphas },
        ))
    }

    /// `subject` is like its own. A word is another subject at another step.
    pub fn is_of(&self, subject: &Subject) -> bool {
        matches!(subject, Subject::Leakage { .. }) || self.subject == *subject
    }

    /// What it sweeps may change freely, and C depends on no prompt.
    pub fn changes(&self, request: &Request, subject: &Subject, model: &ModelSpec) -> Changes {
        let changes = Changes::of_model(&self.model, model);
        let [old, new] = [&self.request, request].map(|request| self.over(0, 0, &request.settings));
        match (&self.subject, subject) {
            (Subject::Leakage { probe: was, .. }, Subject::Leakage { probe: is, .. }) => changes.probe(
                &ProbeRequest { settings: old.for_scoring(), ..*was.clone() },
                &ProbeRequest { settings: new.for_scoring(), ..*is.clone() },
            ),
            (Subject::Answer, _) => changes
                .request(&self.request.with(old), &request.with(new))
                .and(self.request.asked != request.asked, "the asked images")
                .and(self.request.part_images != request.part_images, "a part's image")
                .and(self.has_earlier_verdicts(), "the rule of the verdict"),
            _ => changes.request(&self.request.with(old), &request.with(new)),
        }
    }

    pub fn has_earlier_verdicts(&self) -> bool {
        let is_earlier = |own: &SweepReading| matches!(own, SweepReading::Answer { answer, .. } if answer.trace.rule == Rule::Knockouts);
        self.rows.iter().flatten().any(is_earlier)
    }

    pub fn is_well_formed(&self) -> bool {
        let images = self.request.pictures.len();
        let is_sound = |reading: &SweepReading| match reading {
            SweepReading::Answer { answer, .. } => answer.trace.is_well_formed(images),
            _ => true,
        };
        let pair_fits =
            !matches!(self.subject, Subject::Leakage { pair, .. } if pair.iter().any(|&image| image >= images));
        let columns = self.across.stops.len();
        self.rows.len() == self.down.stops.len()
            && self.cells().next().is_some()
            && (1..=1000).contains(&self.depth)
            && self.request.check_form().is_ok()
            && pair_fits
            && self.rows.iter().all(|row| row.len() <= columns && row.iter().all(is_sound))
    }
}
