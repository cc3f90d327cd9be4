//! The tables of each task.

use super::formats::Report;
use super::json::{LEAKAGE, LeakageRow};
use super::table::{Cell, Table, count, points};
use crate::analysis::{TOWER, Wording};
use crate::batch::eval::{Approach, Group, Metric, Results, Task, Totals};

impl Results {
    fn cell(&self, totals: &Totals, metric: Metric, gain: bool) -> Option<Cell> {
        points(totals.figure(self.plan.task, metric, gain), gain || metric.is_difference())
    }

    /// A row for each method, or for each but the baseline.
    fn by_method(
        &self,
        skip: usize,
        cells: impl Fn(Approach, &Totals) -> Vec<Option<Cell>>,
    ) -> Vec<(String, Vec<Option<Cell>>)> {
        self.summary
            .all
            .methods
            .iter()
            .skip(skip)
            .map(|(&approach, totals)| (approach.label().into(), cells(approach, totals)))
            .collect()
    }

    pub fn similarity_name(&self) -> String {
        match self.plan.similarity.as_deref() {
            Some(TOWER) | None => "Similarity (the model's own tower, not CLIP)".into(),
            Some(name) => format!("Similarity (CLIP: {name})"),
        }
    }

    fn leakage_table(&self) -> Table {
        let figure = |row: &LeakageRow| {
            Some((
                row.name.to_owned(),
                vec![self.cell(self.summary.all.methods.get(&row.approach)?, row.metric, false)],
            ))
        };
        let similarity = Cell { figure: self.similarity(), signed: false, decimals: 3 };
        Table::new(
            "Leakage",
            &["Value"],
            LEAKAGE.iter().filter_map(figure).chain([(self.similarity_name(), vec![Some(similarity)])]).collect(),
        )
    }

    fn breakdown<'a>(&self, by: &str, groups: impl Iterator<Item = (String, &'a Group)>) -> Vec<Table> {
        let (groups, task): (Vec<_>, _) = (groups.collect(), self.plan.task);
        let scores: &[(&str, Metric)] = match task {
            Task::Leakage => &[("Accuracy", Metric::Accuracy), ("C", Metric::C)],
            Task::Match => &[("Text", Metric::Text), ("Image", Metric::Image), ("Group", Metric::Group)],
            Task::Qa => &[("Accuracy", Metric::Accuracy)],
        };
        let table = |&(label, score): &(&str, Metric)| {
            let row = |(name, group): &(String, &Group)| {
                let cells = group.methods.values().map(|totals| self.cell(totals, score, false));
                (name.clone(), [count(group.rows, group.rows)].into_iter().chain(cells).collect())
            };
            let columns: Vec<&str> =
                ["n"].into_iter().chain(self.plan.methods.iter().map(|approach| approach.label())).collect();
            Table::new(format!("{label} by {by}"), &columns, groups.iter().map(row).collect())
        };
        scores.iter().filter(|_| groups.len() > 1).map(table).collect()
    }

    fn tables(&self) -> Vec<Table> {
        let summary = &self.summary;
        let n = self.summary.all.rows;
        let Some(baseline) = summary.all.methods.get(&Approach::BASELINE) else { return Vec::new() };
        let (names, scores): (&[&str], &[Metric]) = match self.plan.task {
            Task::Leakage => (&["Target", "Distractor", "Merged"], &Metric::CHOICES),
            Task::Match => (&["Text", "Image", "Group"], &[Metric::Text, Metric::Image, Metric::Group]),
            Task::Qa => (&["Accuracy"], &[Metric::Accuracy]),
        };
        let official = summary.official(&self.plan, Approach::BASELINE, false).map(|(name, _)| name);
        let columns: Vec<&str> = names.iter().copied().chain(official.as_deref()).collect();
        let cells = |approach, totals: &Totals, gain| -> Vec<_> {
            let official = summary.official(&self.plan, approach, gain).map(|(_, figure)| points(figure, gain));
            scores.iter().map(|&score| self.cell(totals, score, gain)).chain(official).collect()
        };
        let mut tables =
            vec![Table::new("Scores", &columns, self.by_method(0, |approach, totals| cells(approach, totals, false)))];
        if self.plan.task == Task::Leakage {
            let alone = Metric::CHOICES_ALONE.map(|metric| self.cell(baseline, metric, false)).into();
            tables[0].title = "Shares of choices".into();
            tables[0].rows.insert(0, ("Each image alone".into(), alone));
            tables.insert(0, self.leakage_table());
        }
        // Text asks about single images, where every method is the baseline.
        let skip = usize::from(self.plan.task == Task::Match);
        let gains = self.by_method(1, |approach, totals| {
            [&cells(approach, totals, true)[skip..], &[count(totals.fixed, n), count(totals.broke, n)]].concat()
        });
        tables.extend(
            (!gains.is_empty()).then(|| {
                Table::new("Gain over the baseline", &[&columns[skip..], &["Fixed", "Broke"]].concat(), gains)
            }),
        );
        tables
            .extend(self.breakdown("category", summary.by_category.iter().map(|(name, group)| (name.clone(), group))));
        tables.extend(self.breakdown(
            "number of images",
            summary.by_images.iter().map(|(images, group)| (images.to_string(), group)),
        ));
        let costs = self.by_method(0, |_, totals| {
            [totals.cost.passes, totals.cost.tokens].map(|total| count((total + n / 2) / n, n)).into()
        });
        tables.push(Table::new("Cost of a row, before caching", &["Passes", "Tokens"], costs));
        tables
    }

    fn warnings(&self) -> Vec<String> {
        let summary = &self.summary;
        let mut warnings = self.gaps();
        if self.has_unchecked_shards {
            warnings.push("Some shards are from a release that did not record their tokenizer, chat template and preprocessor, so those were not compared.".into());
        }
        if summary.bad_rows > 0 {
            warnings.push(format!(
                "Bad rows, which are not scored: {}. rows.jsonl has each with its cause.",
                summary.bad_rows
            ));
            let named = summary.named_bad_rows.values().take(10);
            warnings.extend(
                named.map(|row| {
                    format!("Row {} (id {}) in {}", row.row, row.id, row.error.as_deref().unwrap_or_default())
                }),
            );
        }
        for (approach, totals) in summary.all.methods.iter().filter(|(_, totals)| totals.unreadable > 0) {
            warnings.push(format!(
                "{}: {} replies were unreadable, and count as wrong.",
                approach.label(),
                totals.unreadable
            ));
        }
        if summary.weak_rows > 0 {
            warnings.push(format!(
                "In {} rows the letters held under half of the probability, so those choices are weak evidence.",
                summary.weak_rows
            ));
        }
        let choices: usize = summary.letters.values().sum();
        if let Some((letter, times)) =
            summary.letters.iter().find(|(_, times)| choices >= 20 && **times * 10 >= choices * 8)
        {
            warnings.push(format!("The baseline chose {letter} in {times} of {choices} questions, so its scores mostly show a liking for that letter."));
        }
        let gain = |score| {
            summary
                .all
                .methods
                .get(&Approach::FOCUS)
                .map_or(0.0, |totals| totals.figure(self.plan.task, score, true).value)
        };
        if gain(Metric::Merged) < 0.0 && gain(Metric::Distractor) > 0.0 {
            warnings.push("FOCUS merges less, but picks the other image's caption more often.".into());
        }
        warnings
    }

    pub fn report(&self) -> Report {
        let plan = &self.plan;
        let rows = self.summary.all.rows;
        let category = plan.category.as_ref().map_or(String::new(), |category| format!(", category {category}"));
        let files = if plan.files.len() == 1 {
            plan.files[0].clone()
        } else {
            format!("{} and {} more", plan.files.first().map_or("", |file| file), plan.files.len().max(1) - 1)
        };
        let wording = if plan.wording == Wording::default() { "the default wording" } else { "a template's wording" };
        let tuned = if plan.left_out.is_empty() { "" } else { " The rows that were tuned on are left out." };
        let system = plan.system.as_ref().map_or(String::new(), |system| format!("; the system prompt “{system}”"));
        let unit = if self.summary.has_groups { ", widened where related rows score alike" } else { "" };
        let warnings = self.warnings();
        let mut report = Report {
            heading: vec![
                format!("Task {} on {files} ({}{category}), n = {rows} rows.{tuned}", plan.task, plan.layout.name()),
                format!(
                    "{}; {}; {wording}{system}.",
                    plan.model,
                    plan.settings.summary().trim_start_matches("FOCUS, ")
                ),
            ],
            tables: self.tables(),
            notes: vec![format!(
                "In points, with 95% intervals over rows{unit}. Gains are paired. Fixed and Broke count rows by their {}.",
                plan.task.main_label()
            )],
            json: self.json(&warnings),
            warnings,
        };
        self.tuning.iter().for_each(|(best, search)| search.add_to(&mut report, plan.task, *best));
        report
    }
}
