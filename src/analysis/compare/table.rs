//! One step's distributions on shared token rows: what the window plots and the figures draw.

use super::comparison::Comparison;
use crate::method::{Pass, PassName, Term};

#[derive(Debug, Clone)]
pub struct Column {
    /// `None` is `f_final`.
    pub pass: Option<Pass>,
    /// One for each row.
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
    /// Every pass, and then `f_final`.
    pub columns: Vec<Column>,
}

/// What a column is made from.
struct Source<'a> {
    pass: Option<&'a Pass>,
    row: &'a [f32],
    /// The row's log-sum-exp.
    total: f32,
    best: &'a [u32],
}

impl StepTable {
    /// Rows for the chosen token and each column's favourite, and then up to `rows` for the likeliest in any column.
    pub fn new<'a>(comparison: &'a Comparison, step: usize, alpha: f64, scale_matched: bool, rows: usize) -> Self {
        let chosen = comparison.steps[step].token;
        let logits = &comparison.steps[step].logits;
        let mixed = logits.final_logits(alpha, scale_matched);
        let best_mixed = logits.top_tokens(&mixed, rows);
        let of_pass = |(index, term): (usize, &'a Term)| Source {
            pass: Some(&term.pass),
            row: &logits.rows()[index],
            total: logits.log_totals()[index],
            best: logits.best(index),
        };
        let mut sources: Vec<Source> = comparison.recipe.terms.iter().enumerate().map(of_pass).collect();
        sources.push(Source {
            pass: None,
            row: &mixed,
            total: logits.final_total(&mixed, alpha, scale_matched),
            best: &best_mixed,
        });
        let logit = |row: &[f32], token| logits.column(token).map_or(f32::NEG_INFINITY, |column| row[column]);

        let mut candidates = vec![(f32::INFINITY, chosen)];
        for &Source { row, total, best, .. } in &sources {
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

        let column = |&Source { pass, row, total, .. }: &Source| {
            let values: Vec<f32> = tokens.iter().map(|&token| logit(row, token)).collect();
            let probabilities: Vec<f32> = values.iter().map(|logit| (logit - total).exp()).collect();
            let remaining = (1.0 - probabilities.iter().sum::<f32>()).max(0.0);
            Column {
                pass: pass.cloned(),
                logits: values,
                probabilities,
                remaining,
                approximate: pass.is_none() && logits.is_approximate(alpha),
            }
        };
        Self { columns: sources.iter().map(column).collect(), tokens }
    }
}
