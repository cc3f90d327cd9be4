//! One step's distributions on shared token rows: what the window plots and the figures draw.

use super::comparison::Step;
use super::plotted::Spot;
use crate::method::{Pass, PassName, Recipe, StepLogits};

#[derive(Debug, Clone)]
pub struct Column {
    /// `None` is `f_final`.
    pub pass: Option<Pass>,
    /// One for each row. It is NaN for a token whose logit is not known.
    pub logits: Vec<f32>,
    pub probabilities: Vec<f32>,
    /// The probability of all the tokens that have no row.
    pub remaining: f32,
    /// The probabilities are among the tokens that a run file or a remote model gives, and so slightly too high.
    pub approximate: bool,
}

impl Column {
    pub fn name(&self) -> Option<&PassName> {
        self.pass.as_ref().map(|pass| &pass.name)
    }

    pub fn label(&self) -> String {
        self.name().map_or("f_final".into(), PassName::to_string)
    }
}

#[derive(Debug, Clone)]
pub struct StepTable {
    /// The rows' tokens, from the highest `f_final` down.
    pub tokens: Vec<u32>,
    /// Every pass of the method, then `f_final`, and then any copy passes.
    pub columns: Vec<Column>,
}

/// What a column is made from.
struct Source<'a> {
    pass: Option<&'a Pass>,
    logits: &'a StepLogits,
    row: &'a [f32],
    /// The row's log-sum-exp.
    total: f32,
    best: &'a [u32],
}

impl<'a> Source<'a> {
    fn of_passes(logits: &'a StepLogits) -> impl Iterator<Item = Self> {
        logits.recipe().terms.iter().enumerate().map(move |(index, term)| Self {
            pass: Some(&term.pass),
            logits,
            row: &logits.rows()[index],
            total: logits.log_totals()[index],
            best: logits.best(index),
        })
    }

    fn logit(&self, token: u32) -> Option<f32> {
        self.logits.column(token).map(|column| self.row[column])
    }

    fn column(&self, tokens: &[u32], alpha: f64) -> Column {
        let logits: Vec<f32> = tokens.iter().map(|&token| self.logit(token).unwrap_or(f32::NAN)).collect();
        let probabilities: Vec<f32> = logits.iter().map(|logit| (logit - self.total).exp()).collect();
        Column {
            pass: self.pass.cloned(),
            remaining: (1.0 - probabilities.iter().filter(|own| !own.is_nan()).sum::<f32>()).max(0.0),
            logits,
            probabilities,
            approximate: self.pass.is_none() && self.logits.is_approximate(alpha),
        }
    }
}

impl StepTable {
    /// Rows for the chosen token and each column's favourite, and then up to `rows` for the likeliest in any column.
    pub fn new(step: &Step, alpha: f64, scale_matched: bool, rows: usize) -> Self {
        Self::beside(step, None, alpha, scale_matched, rows)
    }

    /// The same with the spot's copy passes, which are blank until they have been computed.
    pub fn at(spot: &Spot, alpha: f64, scale_matched: bool, rows: usize) -> Self {
        let copies = spot.copies.as_ref().map(|copies| &*copies.step.logits);
        let mut table = Self::beside(&spot.step, copies, alpha, scale_matched, rows);
        let unknown = vec![f32::NAN; table.tokens.len()];
        let blank = |pass: &Pass| Column {
            pass: Some(pass.clone()),
            logits: unknown.clone(),
            probabilities: unknown.clone(),
            remaining: f32::NAN,
            approximate: false,
        };
        table.columns.extend(spot.copy_passes.iter().filter(|_| copies.is_none()).map(blank));
        table
    }

    fn beside(step: &Step, copies: Option<&StepLogits>, alpha: f64, scale_matched: bool, rows: usize) -> Self {
        let logits = &*step.logits;
        let mixed = logits.final_logits(alpha, scale_matched);
        let best_mixed = logits.top_tokens(&mixed, rows);
        let total = logits.final_total(&mixed, alpha, scale_matched);
        let sum = || Source { pass: None, logits, row: &mixed, total, best: &best_mixed };
        let copies = copies.into_iter().flat_map(Source::of_passes).skip(Recipe::BASELINE_ROW + 1);
        let sources: Vec<Source> = Source::of_passes(logits).chain([sum()]).chain(copies).collect();
        let known = |logit: Option<f32>| logit.unwrap_or(f32::NEG_INFINITY);

        let mut candidates = vec![(f32::INFINITY, step.token)];
        for source in &sources {
            let priority =
                |rank, token| if rank == 0 { f32::INFINITY } else { known(source.logit(token)) - source.total };
            candidates
                .extend(source.best.iter().take(rows).enumerate().map(|(rank, &token)| (priority(rank, token), token)));
        }
        // A copy pass's favourite gets a row only if a run file or a remote model would have its other logits too.
        let is_known = |token| {
            token == step.token
                || best_mixed.contains(&token)
                || (0..logits.rows().len()).any(|row| logits.best(row).contains(&token))
        };
        candidates.retain(|&(_, token)| is_known(token));
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut tokens = Vec::new();
        for (priority, token) in candidates {
            if !tokens.contains(&token) && (tokens.len() < rows || priority == f32::INFINITY) {
                tokens.push(token);
            }
        }
        tokens.sort_by(|&a, &b| known(sum().logit(b)).total_cmp(&known(sum().logit(a))));
        Self { columns: sources.iter().map(|source| source.column(&tokens, alpha)).collect(), tokens }
    }
}
