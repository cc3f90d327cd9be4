//! How `tune` chose its settings.

use super::formats::Report;
use super::table::{Table, points};
use crate::batch::eval::{Figure, Search, Task, Tuned};
use serde_json::{Value, json};

/// Below this many rows, the choice is mostly luck.
const FEW_ROWS: usize = 30;

impl Search {
    pub fn add_to(&self, report: &mut Report, task: Task, best: Tuned) {
        let scored = self.scored(task);
        let Some(&(_, score)) = scored.iter().find(|(point, _)| *point == best) else { return };
        let ties = scored.iter().filter(|(_, other)| other.value == score.value).count();
        let label = task.main_label();
        let n = score.n;
        let noise = best.noise;
        let Tuned { lambda, alpha, .. } = best;
        let tried = scored.len();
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
        report.json["warnings"] = json!(report.warnings);
        report.json["tuning"] = tuning;
    }
}

/// The paper's Table 6: one setting varies while the others stay as chosen.
fn ablations(scored: &[(Tuned, Figure)], best: Tuned, label: &str) -> [Table; 3] {
    let table = |varied: &str, name: fn(&Tuned) -> String, others_are_best: &dyn Fn(&Tuned) -> bool| {
        let line = scored.iter().filter(|(point, _)| others_are_best(point));
        let rows = line.map(|(point, score)| (name(point), vec![points(*score, false)])).collect();
        let title = format!("Ablation of {varied}, on the {} tuning rows", scored[0].1.n);
        Table::new(title, &[&format!("FOCUS's {label}")], rows)
    };
    [
        table("the noise", |point| point.noise.to_string(), &|point| {
            point.lambda == best.lambda && point.alpha == best.alpha
        }),
        table("λ", |point| format!("λ {}", point.lambda), &|point| {
            point.noise == best.noise && point.alpha == best.alpha
        }),
        table("α", |point| format!("α {}", point.alpha), &|point| {
            point.noise == best.noise && point.lambda == best.lambda
        }),
    ]
}
