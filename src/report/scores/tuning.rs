//! How `tune` chose each method's values.

use super::formats::Report;
use super::table::{Table, points};
use crate::batch::eval::{Approach, Figure, Search, Task, Tuned, advice_on_few_rows};
use crate::method::{Parameter, Values};
use crate::system::counted;
use serde_json::{Value, json};

fn point_json(point: &Values, score: &Figure) -> Value {
    let mut fields = json!(point);
    fields["score"] = json!(score);
    fields
}

impl Search {
    pub fn add_to(&self, report: &mut Report, task: Task, tuned: &Tuned) {
        let label = task.main_label();
        let mut choices = Vec::new();
        let mut by_method = serde_json::Map::new();
        let mut rows = 0;
        for (&approach, &best) in &tuned.methods {
            let scored = self.scored(approach, task);
            let Some(&(_, score)) = scored.iter().find(|(point, _)| *point == best) else { continue };
            let ties = scored.iter().filter(|(_, other)| other.value == score.value).count();
            rows = score.n;
            let rows_text = counted(rows, "row");
            choices.push(format!(
                "Chosen on {rows_text} for the best {label} with {}: {best}. Settings with that score: {ties} of {}; the nearest to the starting one is taken.",
                approach.label(),
                scored.len()
            ));
            report.tables.extend(ablations(approach, &scored, best, label));
            let mut fields = point_json(&best, &score);
            fields["ties"] = ties.into();
            fields["grid"] = scored.iter().map(|(each, score)| point_json(each, score)).collect();
            by_method.insert(approach.to_string(), fields);
        }
        let Some(mut tuning) = by_method.values().next().cloned() else { return };
        report.heading.splice(..0, choices);
        report.warnings.extend(self.errors());
        if let Some(advice) = advice_on_few_rows(rows) {
            let rows_text = counted(rows, "row");
            report
                .warnings
                .extend([format!("With only {rows_text} to tune on, the choice is largely chance."), advice]);
        }
        // The fields at the top describe the first method, and are there even where it does not search them.
        for (field, value) in json!(tuned.first).as_object().into_iter().flatten() {
            tuning[field] = value.clone();
            for point in tuning["grid"].as_array_mut().into_iter().flatten().filter(|point| point[field].is_null()) {
                point[field] = value.clone();
            }
        }
        tuning["rows"] = self.done.iter().map(|row| json!({"row": row.row, "id": row.id})).collect();
        tuning["methods"] = by_method.into();
        report.json["warnings"] = json!(report.warnings);
        report.json["tuning"] = tuning;
    }
}

/// The FOCUS paper's Table 6: one parameter varies while the others stay as chosen.
fn ablations(approach: Approach, scored: &[(Values, Figure)], best: Values, label: &str) -> Vec<Table> {
    let table = |(varied, _): (Parameter, _)| {
        let row = |(point, score): &(Values, Figure)| {
            let value = point.get(varied).filter(|&value| best.with(varied, value) == *point)?;
            Some((varied.phrase(value), vec![points(*score, false)]))
        };
        let method = approach.label();
        let title = format!("Ablation of {} for {method}, on the {} tuning rows", varied.noun(), scored[0].1.n);
        Table::new(title, &[&format!("{method}'s {label}")], scored.iter().filter_map(row).collect())
    };
    best.iter().map(table).collect()
}
