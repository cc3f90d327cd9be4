//! One step's distributions on shared token rows: what the window plots and the figures draw.

use crate::method::{Pass, StepLogits, log_total};
use super::compare::Comparison;

#[derive(Debug, Clone)]
pub struct Column {
    /// `None` is `f_final`.
    pub pass: Option<Pass>,
    /// One for each row.
    pub logits: Vec<f32>,
    pub probabilities: Vec<f32>,
    /// The probability of all the tokens that have no row.
    pub remaining: f32,
    /// The probabilities are among the tokens that a run file stores, and so slightly too high.
    pub approximate: bool,
}

impl Column {
    pub fn label(&self) -> String {
        self.pass.map_or("f_final".into(), Pass::label)
    }
}

#[derive(Debug, Clone)]
pub struct StepTable {
    /// By `f_final`, best first.
    pub tokens: Vec<u32>,
    /// Every pass, and then `f_final`.
    pub columns: Vec<Column>,
}

/// `f_final`, divided by the number of rows that it sums if `scale_matched`.
pub fn final_logits(logits: &StepLogits, alpha: f64, scale_matched: bool) -> Vec<f32> {
    let divisor = if scale_matched { logits.mixer().scale() } else { 1.0 };
    logits.mixed(alpha).into_iter().map(|logit| logit / divisor).collect()
}

/// A column's pass, logits, their log-sum-exp, and best tokens.
type Source<'a> = (Option<Pass>, &'a [f32], f32, &'a [u32]);

impl StepTable {
    /// Rows for the chosen token and each column's favourite, and then up to `rows` for the likeliest in any column.
    pub fn new(comparison: &Comparison, step: usize, alpha: f64, scale_matched: bool, rows: usize) -> Self {
        let (chosen, logits) = (comparison.steps[step].token, &comparison.steps[step].logits);
        let mixed = final_logits(logits, alpha, scale_matched);
        let best_mixed = logits.top_tokens(&mixed, rows);
        let passes = comparison.request.passes().into_iter().enumerate();
        let sources: Vec<Source> = passes
            .map(|(index, pass)| (Some(pass), &*logits.rows()[index], logits.log_totals()[index], logits.best(index)))
            .chain([(None, &*mixed, log_total(&mixed), &*best_mixed)])
            .collect();
        let logit = |row: &[f32], token| logits.column(token).map_or(f32::NEG_INFINITY, |column| row[column]);

        let mut candidates = vec![(f32::INFINITY, chosen)];
        for &(_, row, total, best) in &sources {
            let ranked = best.iter().take(rows).enumerate();
            candidates.extend(
                ranked.map(|(rank, &token)| (if rank == 0 { f32::INFINITY } else { logit(row, token) - total }, token)),
            );
        }
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut tokens = Vec::new();
        for (priority, token) in candidates {
            if !tokens.contains(&token) && (tokens.len() < rows || priority == f32::INFINITY) {
                tokens.push(token);
            }
        }
        tokens.sort_by(|&a, &b| logit(&mixed, b).total_cmp(&logit(&mixed, a)));

        let column = |&(pass, row, total, _): &Source| {
            let values: Vec<f32> = tokens.iter().map(|&token| logit(row, token)).collect();
            let probabilities: Vec<f32> = values.iter().map(|logit| (logit - total).exp()).collect();
            let remaining = (1.0 - probabilities.iter().sum::<f32>()).max(0.0);
            Column {
                pass,
                logits: values,
                probabilities,
                remaining,
                approximate: pass.is_none() && !logits.is_complete(),
            }
        };
        Self { columns: sources.iter().map(column).collect(), tokens }
    }
}
