//! Every pass's logits at one step.

use super::breakpoints::{Breakpoint, Line, envelope};
use super::recipe::{Attribution, Recipe, Weight, cut_off};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// How many of each pass's best tokens are remembered, and stored in run files.
const BEST_PER_PASS: usize = 32;

/// The log-sum-exp of `f_final` over the whole vocabulary, at one α.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct FinalTotals {
    pub alpha: f64,
    plain: f32,
    scale_matched: f32,
}

#[derive(Debug, Clone, PartialEq)]
pub struct StepLogits {
    recipe: Arc<Recipe>,
    /// The ascending token ids of the columns. `None` is the whole vocabulary.
    ids: Option<Vec<u32>>,
    rows: Vec<Arc<[f32]>>,
    /// Each pass's log-sum-exp over the whole vocabulary, so its probabilities stay exact in a subset.
    log_totals: Vec<f32>,
    /// They come with a remote model's subset, and keep `f_final` exact at the α that it ran.
    final_totals: Option<FinalTotals>,
    best: Vec<Vec<u32>>,
    breakpoints: Vec<Breakpoint>,
}

impl StepLogits {
    pub fn new(recipe: Arc<Recipe>, rows: Vec<Arc<[f32]>>) -> Self {
        let log_totals = rows.iter().map(|row| log_total(row)).collect();
        Self::from_parts(recipe, None, rows, log_totals)
    }

    pub fn from_parts(recipe: Arc<Recipe>, ids: Option<Vec<u32>>, rows: Vec<Arc<[f32]>>, log_totals: Vec<f32>) -> Self {
        let mut step =
            Self { recipe, ids, rows, log_totals, final_totals: None, best: Vec::new(), breakpoints: Vec::new() };
        step.best = step.rows.iter().map(|row| step.top_tokens(row, BEST_PER_PASS)).collect();
        step.breakpoints = envelope(step.lines());
        step
    }

    pub fn with_final_totals(self, totals: FinalTotals) -> Self {
        Self { final_totals: Some(totals), ..self }
    }

    /// `None` if a subset cannot give them.
    pub fn final_totals(&self, alpha: f64) -> Option<FinalTotals> {
        if self.ids.is_some() {
            return self.final_totals.filter(|totals| totals.alpha == alpha);
        }
        let [plain, scale_matched] = [false, true].map(|is_matched| log_total(&self.final_logits(alpha, is_matched)));
        Some(FinalTotals { alpha, plain, scale_matched })
    }

    /// The α at which `f_final` is exact, if the step came from a remote model.
    pub fn exact_alpha(&self) -> Option<f64> {
        self.final_totals.map(|totals| totals.alpha)
    }

    /// `f_final`, divided by the number of rows that it sums if `scale_matched`.
    pub fn final_logits(&self, alpha: f64, scale_matched: bool) -> Vec<f32> {
        let divisor = if scale_matched { self.recipe.scale() } else { 1.0 };
        self.mixed(alpha).into_iter().map(|logit| logit / divisor).collect()
    }

    /// Whether `f_final`'s probabilities are among a subset of the tokens, and so slightly too high.
    pub fn is_approximate(&self, alpha: f64) -> bool {
        self.ids.is_some() && self.exact_alpha() != Some(alpha)
    }

    /// The log-sum-exp that goes with `final_logits`, which are given.
    pub fn final_total(&self, final_logits: &[f32], alpha: f64, scale_matched: bool) -> f32 {
        match self.final_totals.filter(|totals| totals.alpha == alpha) {
            Some(totals) if scale_matched => totals.scale_matched,
            Some(totals) => totals.plain,
            None => log_total(final_logits),
        }
    }

    /// The probability of `token` in `f_final` at each of `stops` + 1 values of α, from 0 to `end`.
    pub fn along_alpha(&self, token: u32, end: f64, stops: u16, scale_matched: bool) -> Option<Vec<(f64, f32)>> {
        let column = self.column(token)?;
        // The logits are linear in α, so two sums over the passes serve every stop.
        let [first, last] = [0.0, end].map(|alpha| self.final_logits(alpha, scale_matched));
        let slope = |(first, last): (&f32, &f32)| if first.is_finite() { last - first } else { 0.0 };
        let slopes = Vec::from_iter(first.iter().zip(&last).map(slope));
        let mut logits = last;
        let at = |stop: u16| {
            let share = f32::from(stop) / f32::from(stops);
            for (logit, (first, slope)) in logits.iter_mut().zip(first.iter().zip(&slopes)) {
                *logit = first + share * slope;
            }
            (end * f64::from(stop) / f64::from(stops), (logits[column] - log_total(&logits)).exp())
        };
        Some((0..=stops).map(at).collect())
    }

    fn lines(&self) -> Vec<Line> {
        let flat = |column| Line { token: self.token_at(column), intercept: 0.0, slope: 0.0 };
        let mut lines: Vec<Line> = (0..self.baseline().len()).map(flat).collect();
        let weights = self.recipe.terms.iter().map(|term| term.weight);
        for (row, weight) in self.rows.iter().zip(weights).filter(|(_, weight)| *weight != Weight::ZERO) {
            for (line, &logit) in lines.iter_mut().zip(row.iter()) {
                line.intercept += weight.constant * f64::from(logit);
                line.slope += weight.per_alpha * f64::from(logit);
            }
        }
        if self.recipe.cutoff {
            let floor = self.floor();
            let mut baseline = self.baseline().iter();
            lines.retain(|_| baseline.next().is_some_and(|&logit| logit >= floor));
        }
        lines
    }

    fn baseline(&self) -> &[f32] {
        &self.rows[Recipe::BASELINE_ROW]
    }

    fn baseline_favourite(&self) -> u32 {
        self.best[Recipe::BASELINE_ROW][0]
    }

    fn floor(&self) -> f32 {
        self.recipe.floor(self.column(self.baseline_favourite()).map_or(0.0, |column| self.baseline()[column]))
    }

    pub fn is_cut_off(&self, token: u32) -> bool {
        self.column(token).is_some_and(|column| self.baseline()[column] < self.floor())
    }

    fn token_at(&self, column: usize) -> u32 {
        self.ids.as_ref().map_or(column as u32, |ids| ids[column])
    }

    /// Where `token` is in a row, or in the result of `mixed`.
    pub fn column(&self, token: u32) -> Option<usize> {
        match &self.ids {
            Some(ids) => ids.binary_search(&token).ok(),
            None => Some(token as usize).filter(|&column| column < self.baseline().len()),
        }
    }

    /// It was read from a run file, and not given by a model.
    pub fn is_stored(&self) -> bool {
        self.ids.is_some() && self.final_totals.is_none()
    }

    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    pub fn shared_recipe(&self) -> Arc<Recipe> {
        self.recipe.clone()
    }

    pub fn rows(&self) -> &[Arc<[f32]>] {
        &self.rows
    }

    pub fn log_totals(&self) -> &[f32] {
        &self.log_totals
    }

    pub fn breakpoints(&self) -> &[Breakpoint] {
        &self.breakpoints
    }

    /// The best tokens of the pass in row `pass`, best first.
    pub fn best(&self, pass: usize) -> &[u32] {
        &self.best[pass]
    }

    /// The logit of `token` in each pass.
    pub fn logits_of(&self, token: u32) -> Option<Vec<f32>> {
        self.column(token).map(|column| self.rows.iter().map(|row| row[column]).collect())
    }

    /// `f_final` for every column. Tokens under VCD's cut-off get −∞.
    pub fn mixed(&self, alpha: f64) -> Vec<f32> {
        self.mix(&self.rows, alpha)
    }

    fn mix(&self, rows: &[impl AsRef<[f32]>], alpha: f64) -> Vec<f32> {
        let mut sum = self.recipe.sum(rows, alpha);
        cut_off(&mut sum, rows[Recipe::BASELINE_ROW].as_ref(), self.floor());
        sum
    }

    /// The best of `tokens` by `f_final`, with the arithmetic of `mixed`; the lowest id on a tie.
    fn best_among(&self, tokens: impl Iterator<Item = u32>, alpha: f64) -> Option<u32> {
        let mut columns: Vec<usize> = tokens.filter_map(|token| self.column(token)).collect();
        columns.sort_unstable();
        columns.dedup();
        let pick = |row: &Arc<[f32]>| columns.iter().map(|&column| row[column]).collect::<Vec<_>>();
        let mixed = self.mix(&self.rows.iter().map(pick).collect::<Vec<_>>(), alpha);
        top_indices(&mixed, 1).first().map(|&index| self.token_at(columns[index]))
    }

    /// The greedy choice at `alpha`, without a pass over the vocabulary.
    pub fn greedy(&self, alpha: f64) -> u32 {
        self.best_among(self.breakpoints.iter().map(|point| point.token), alpha).unwrap_or(self.baseline_favourite())
    }

    /// What `chosen` is measured against: the baseline's favourite, or else the strongest of the passes' other favourites.
    pub fn rival(&self, chosen: u32, alpha: f64) -> Option<u32> {
        let others = self.best.iter().flat_map(|best| best.iter().take(4).copied());
        Some(self.baseline_favourite())
            .filter(|&favourite| favourite != chosen)
            .or_else(|| self.best_among(others.filter(|&token| token != chosen), alpha))
            .or(self.best[Recipe::BASELINE_ROW].get(1).copied())
    }

    pub fn attribute(&self, chosen: u32, rival: u32, alpha: f64) -> Option<Attribution> {
        Some(self.recipe.attribute(&self.logits_of(chosen)?, &self.logits_of(rival)?, alpha))
    }

    /// The best tokens of `scores`, which has this step's columns.
    pub fn top_tokens(&self, scores: &[f32], count: usize) -> Vec<u32> {
        top_indices(scores, count).into_iter().map(|column| self.token_at(column)).collect()
    }

    /// The ascending ids worth storing: `wanted`, each pass's best, every winner at some α,
    /// and the best of `f_final` at `alpha` and along the slider.
    pub fn tokens_to_keep(&self, alpha: f64, wanted: &[u32]) -> Vec<u32> {
        let mut ids = self.ids.clone().unwrap_or_else(|| {
            let mut ids = [&self.best.concat(), wanted].concat();
            ids.extend(self.breakpoints.iter().map(|point| point.token));
            for alpha in [alpha, 0.0, 0.25, 0.5, 0.75, 1.0] {
                ids.extend(self.top_tokens(&self.mixed(alpha), BEST_PER_PASS));
            }
            ids
        });
        ids.retain(|&token| self.column(token).is_some());
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    pub fn size_bytes(&self) -> usize {
        self.rows.len() * self.baseline().len() * size_of::<f32>()
    }
}

/// ln Σ exp.
pub fn log_total(logits: &[f32]) -> f32 {
    use rten_simd::{SimdOp, SimdUnaryOp};
    let best = rten_vecmath::MaxNum::new(logits).dispatch();
    // rten's `SumExpSub` does this in one call, but its closure is compiled without the vector instructions.
    let mut shares = Vec::from_iter(logits.iter().map(|logit| logit - best));
    rten_vecmath::Exp {}.map_mut(&mut shares);
    best + rten_vecmath::Sum::new(&shares).dispatch().ln()
}

/// The places of the `count` highest finite values, best first; the earlier of equal ones first.
pub fn top_indices(values: &[f32], count: usize) -> Vec<usize> {
    let mut best: Vec<usize> = Vec::new();
    let mut to_beat = f32::NEG_INFINITY;
    for (index, &value) in values.iter().enumerate() {
        if value > to_beat {
            best.insert(best.partition_point(|&other| values[other] >= value), index);
            best.truncate(count);
            if best.len() == count {
                to_beat = best.last().map_or(f32::INFINITY, |&last| values[last]);
            }
        }
    }
    best
}
