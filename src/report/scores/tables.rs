//! The tables of each task.

use crate::analysis::{TOWER, Wording};
use crate::batch::eval::{Approach, Figure, Group, Results, Task, Totals};
use super::formats::Report;
use super::json::LEAKAGE;

#[derive(Debug, Clone, Copy)]
pub struct Cell {
    pub figure: Figure,
    signed: bool,
    decimals: usize,
}

#[derive(Debug, Clone)]
pub struct Table {
    pub title: String,
    /// After the column of the rows' names.
    pub columns: Vec<String>,
    pub rows: Vec<(String, Vec<Option<Cell>>)>,
}

pub fn points(figure: Figure, signed: bool) -> Option<Cell> {
    Some(Cell { figure, signed, decimals: 1 })
}

pub fn count(value: usize, n: usize) -> Option<Cell> {
    Some(Cell { figure: Figure { value: value as f64, interval: None, n }, signed: false, decimals: 0 })
}

impl Table {
    pub fn new(title: impl Into<String>, columns: &[&str], rows: Vec<(String, Vec<Option<Cell>>)>) -> Self {
        Self { title: title.into(), columns: columns.iter().map(|column| column.to_string()).collect(), rows }
    }

    /// The header and the rows, with names passed through `escape`.
    pub fn texts(&self, escape: impl Fn(&str) -> String) -> Vec<Vec<String>> {
        let header = [String::new()].into_iter().chain(self.columns.iter().map(|column| escape(column))).collect();
        let text =
            |cell: &Option<Cell>| cell.map_or(String::new(), |cell| cell.figure.text(cell.signed, cell.decimals));
        let rows =
            self.rows.iter().map(|(name, cells)| [escape(name)].into_iter().chain(cells.iter().map(text)).collect());
        [header].into_iter().chain(rows).collect()
    }
}

impl Results {
    fn cell(&self, totals: &Totals, score: &str, gain: bool) -> Option<Cell> {
        points(totals.figure(self.plan.task, score, gain), gain || score == "c" || score == "soft_c")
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
        let figure = |(name, approach, score): (&str, Approach, &str)| {
            Some((name.to_owned(), vec![self.cell(self.summary.all.methods.get(&approach)?, score, false)]))
        };
        let figures = LEAKAGE.into_iter().map(|(_, name, approach, score)| (name, approach, score));
        let similarity = Cell { figure: self.similarity(), signed: false, decimals: 3 };
        Table::new(
            "Leakage",
            &["Value"],
            figures.filter_map(figure).chain([(self.similarity_name(), vec![Some(similarity)])]).collect(),
        )
    }

    fn breakdown<'a>(&self, by: &str, groups: impl Iterator<Item = (String, &'a Group)>) -> Vec<Table> {
        let (groups, task): (Vec<_>, _) = (groups.collect(), self.plan.task);
        let scores: &[(&str, &str)] = match task {
            Task::Leakage => &[("Accuracy", "accuracy"), ("C", "c")],
            Task::Match => &[("Text", "text"), ("Image", "image"), ("Group", "group")],
            Task::Qa => &[("Accuracy", "accuracy")],
        };
        let table = |(label, score): &(&str, &str)| {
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
        let (summary, n) = (&self.summary, self.summary.all.rows);
        let Some(baseline) = summary.all.methods.get(&Approach::Baseline) else { return Vec::new() };
        let (names, scores): (&[&str], &[&str]) = match self.plan.task {
            Task::Leakage => (&["Target", "Distractor", "Merged"], &["accuracy", "distractor", "merged"]),
            Task::Match => (&["Text", "Image", "Group"], &["text", "image", "group"]),
            Task::Qa => (&["Accuracy"], &["accuracy"]),
        };
        let official = summary.official(&self.plan, Approach::Baseline, false).map(|(name, _)| name);
        let columns: Vec<&str> = names.iter().copied().chain(official.as_deref()).collect();
        let cells = |approach, totals: &Totals, gain| -> Vec<_> {
            let official = summary.official(&self.plan, approach, gain).map(|(_, figure)| points(figure, gain));
            scores.iter().map(|score| self.cell(totals, score, gain)).chain(official).collect()
        };
        let mut tables =
            vec![Table::new("Scores", &columns, self.by_method(0, |approach, totals| cells(approach, totals, false)))];
        if self.plan.task == Task::Leakage {
            let alone = scores.iter().map(|score| self.cell(baseline, &format!("{score}_alone"), false)).collect();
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
        let (summary, mut warnings) = (&self.summary, self.gaps());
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
                .get(&Approach::Focus)
                .map_or(0.0, |totals| totals.figure(self.plan.task, score, true).value)
        };
        if gain("merged") < 0.0 && gain("distractor") > 0.0 {
            warnings.push("FOCUS merges less, but picks the other image's caption more often.".into());
        }
        warnings
    }

    pub fn report(&self) -> Report {
        let (plan, rows) = (&self.plan, self.summary.all.rows);
        let category = plan.category.as_ref().map_or(String::new(), |category| format!(", category {category}"));
        let files = if plan.files.len() == 1 {
            plan.files[0].clone()
        } else {
            format!("{} and {} more", plan.files.first().map_or("", |file| file), plan.files.len().max(1) - 1)
        };
        let wording = if plan.wording == Wording::default() { "the default wording" } else { "a template's wording" };
        let tuned = if plan.left_out.is_empty() { "" } else { " The rows that were tuned on are left out." };
        let warnings = self.warnings();
        let mut report = Report {
            heading: vec![
                format!(
                    "Task {} on {files} ({}{category}), n = {rows} rows.{tuned}",
                    plan.task.name(),
                    plan.layout.name()
                ),
                format!("{}; {}; {wording}.", plan.model, plan.settings.summary().trim_start_matches("FOCUS, ")),
            ],
            tables: self.tables(),
            notes: vec![format!(
                "In points, with 95% intervals over rows. Gains are paired. Fixed and Broke count rows by their {}.",
                plan.task.main_label()
            )],
            json: self.json(&warnings),
            warnings,
        };
        self.tuning.iter().for_each(|(best, search)| search.add_to(&mut report, plan.task, *best));
        report
    }
}
