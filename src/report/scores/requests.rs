//! The report of a log of requests: how many leaked, and which leaked most.

use super::formats::Report;
use super::table::{Cell, Table, count};
use crate::batch::eval::{Approach, Figure, Group, Metric, Results, RowResult, Task};
use crate::figure::widened;
use crate::system::counted;
use serde_json::{Value, json};

/// The table lists this many. The JSON has more, and the rows' file all.
const LISTED: usize = 20;

impl Results {
    fn shares_of_requests(&self) -> Table {
        let row = |(name, group): (String, &Group)| {
            let share = |metric| self.cell(group.methods.get(&Approach::BASELINE)?, metric, false);
            (name, vec![count(group.rows, group.rows), share(Metric::LeakedWord), share(Metric::Unjudged)])
        };
        let by_images = self.summary.by_images.iter().map(|(images, group)| (counted(*images, "image"), group));
        let groups = by_images.chain([("All".into(), &self.summary.all)]);
        Table::new("Verdicts", &["n", "Leaked", "Not judged in full"], groups.map(row).collect())
    }

    pub(super) fn report_of_requests(&self) -> Report {
        let (plan, summary) = (&self.plan, &self.summary);
        let counted_with = |metric| {
            summary.all.methods.get(&Approach::BASELINE).map_or(0, |own| own.figure(Task::Check, metric, false).count())
        };
        let (leaked, unjudged) = (counted_with(Metric::LeakedWord), counted_with(Metric::Unjudged));
        let finding = format!(
            "Of {}, {leaked} leaked, {} did not, and {unjudged} could not be judged in full.",
            counted(summary.all.rows, "request"),
            summary.all.rows - leaked - unjudged
        );
        let with_verdict = |row: &'_ RowResult| {
            let answered = row.scored.as_ref()?.baseline()?;
            Some((answered.answer.clone(), answered.tested.clone()?.sentence, widened(row.leak_nats()?)))
        };
        let ranked = || summary.worst_requests.iter().filter_map(|row| Some((row, with_verdict(row)?)));
        let line = |(row, (_, sentence, nats)): (&RowResult, (String, String, f64))| {
            let cell = Cell { figure: Figure { value: nats, interval: None, n: 1 }, signed: false, decimals: 1 };
            (format!("Row {} (id {}). {sentence}", row.row, row.id), vec![Some(cell)])
        };
        let ranking = Table::new("The requests that leaked most", &["Nats"], ranked().take(LISTED).map(line).collect());
        let warnings = self.warnings();
        let mut json = self.json(&warnings);
        json["finding"] = finding.clone().into();
        json["ranking"] = ranked()
            .map(|(row, (answer, sentence, nats))| json!({"row": row.row, "id": row.id, "leak_nats": nats, "answer": answer, "sentence": sentence}))
            .collect::<Value>();
        let options = plan.settings.options;
        Report {
            finding: Some(finding),
            heading: vec![format!("Task check on {}. {}, {} detail, up to {} tokens.", self.files(), plan.model, options.detail, options.max_tokens)],
            precision: plan.model.precision,
            tables: [self.shares_of_requests()].into_iter().chain((leaked > 0).then_some(ranking)).collect(),
            notes: vec![
                "In percent, with 95% intervals. Nats are what the most leaked word loses when a copy of its own image stands \
                 in every place; 2 mark it."
                    .into(),
            ],
            warnings,
            json,
        }
    }
}
