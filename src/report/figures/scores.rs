//! A data set's figures: its shares, its rows against their similarity, and its tables.

use crate::batch::eval::{Approach, Metric, Results, RowResult, Task, Totals};
use crate::figure::{
    Axes, Axis, Beside, Entry, Figure, Marker, Paragraph, Plot, Rgb, Series, Shares, Stack, Style, Table, pass_colour,
};
use crate::report::scores::{Cell, Report, Table as Scores};
use emath::{Pos2, pos2};

/// More points than this would slow the frame, so the plot takes every n-th.
const MAX_POINTS: usize = 1500;
/// Pale, so that a method's point shows on top of it.
const BASELINE_POINTS: Rgb = [0xB4; 3];

pub fn table(scores: &Scores) -> Stack {
    let row = |(name, cells): &(String, Vec<_>)| {
        let entry = |cell: &Option<Cell>| match cell {
            Some(cell) => {
                Entry { number: Some(cell.figure.value), ..Entry::of(&cell.figure.text(cell.signed, cell.decimals)) }
            }
            None => Entry::of(""),
        };
        [Entry::of(name)].into_iter().chain(cells.iter().map(entry)).collect()
    };
    let columns = [""].into_iter().chain(scores.columns.iter().map(String::as_str));
    Stack::of(Paragraph::bold(&scores.title)).and(Table::headed(columns, scores.rows.iter().map(row)))
}

/// Each method's choices, over its L and C.
fn choices(results: &Results, baseline: &Totals) -> Stack {
    let methods = &results.summary.all.methods;
    let values =
        |totals: &Totals, metrics: [Metric; 3]| metrics.map(|metric| totals.figure(Task::Leakage, metric, false).value);
    let together = methods.iter().map(|(approach, totals)| (approach.label(), values(totals, Metric::CHOICES)));
    let shares = [("alone".into(), values(baseline, Metric::CHOICES_ALONE))].into_iter().chain(together).collect();
    let figures = [("L", Metric::LeakShare), ("C", Metric::C), ("Pooled C", Metric::PooledC)];
    let row = |(approach, totals): (&Approach, &Totals)| {
        let entries = figures.map(|(name, metric)| {
            let figure = totals.has(metric, false).then(|| totals.figure(Task::Leakage, metric, false));
            let text = figure.map_or("none".into(), |figure| figure.text(metric.is_difference(), 1));
            let name = Some(format!("{}'s {name} {text}", approach.label()));
            Entry { number: figure.map(|figure| figure.value), name, ..Entry::styled(&text, Style::SMALL) }
        });
        [Entry::of(&approach.label())].into_iter().chain(entries).collect()
    };
    Stack::of(Shares(shares))
        .and(Table::headed([""].into_iter().chain(figures.map(|(name, _)| name)), methods.iter().map(row)))
}

fn scatter(results: &Results, rows: &[RowResult]) -> Stack {
    let stride = rows.len().div_ceil(MAX_POINTS).max(1);
    let points = |approach| -> Vec<Pos2> {
        let scored = rows.iter().step_by(stride).filter_map(|row| row.scored.as_ref());
        scored
            .filter_map(|row| Some(pos2(row.similarity? as f32, 100.0 * row.score_if_any(approach, Metric::C)? as f32)))
            .collect()
    };
    let looks =
        [(Approach::BASELINE, Marker::Circle, BASELINE_POINTS), (Approach::FOCUS, Marker::Diamond, pass_colour(None))];
    let all: Vec<Pos2> = looks.iter().flat_map(|look| points(look.0)).collect();
    let scored = looks.into_iter().filter(|(approach, ..)| results.plan.methods.contains(approach));
    let plot = Plot {
        name: "Each row's C against its images' similarity".into(),
        across_name: results.similarity_name(),
        up_name: "A row's C".into(),
        axes: Axes {
            across: Axis::around(all.iter().map(|point| point.x), 0.02),
            up: Axis::around(all.iter().map(|point| point.y).chain([0.0]), 20.0),
            series: scored
                .map(|(approach, marker, colour)| (approach.label(), Series::Points(points(approach), marker, colour)))
                .collect(),
            bar_labels: Vec::new(),
            hints: Vec::new(),
        },
        key: Some(Style::SMALL),
        height: 160.0,
    };
    Stack::of(plot).and_all((stride > 1).then(|| Paragraph::note(format!("One row in {stride} is plotted."))))
}

/// How many of the report's tables stand in the main figure.
fn main_tables(results: &Results) -> usize {
    match results.plan.task {
        Task::Leakage => 0,
        Task::Describe => 4,
        Task::Match | Task::Qa | Task::Check | Task::Audit => 2,
    }
}

fn notes(report: &Report) -> Stack {
    Stack::of(Paragraph::note(report.notes.join(" "))).and_all(report.warnings.iter().map(Paragraph::warning))
}

pub fn finding_and_notes(report: &Report, tables: Option<Stack>) -> Figure {
    Figure::default()
        .with_any("finding", report.finding.as_ref().map(|finding| Paragraph(finding.clone(), Style::LARGE)))
        .with("settings", Paragraph::note(report.heading.join(" ")))
        .with_any("tables", tables)
        .with("notes", notes(report))
}

pub fn scores_figure(results: &Results, report: &Report, rows: &[RowResult]) -> Figure {
    let baseline = results.summary.all.methods.get(&Approach::BASELINE).filter(|_| results.plan.task == Task::Leakage);
    let tables = Stack::of_any(report.tables.iter().take(main_tables(results)).map(table));
    if report.finding.is_some() {
        return finding_and_notes(report, tables);
    }
    Figure::default()
        .with("settings", Paragraph::note(report.heading.join(" ")))
        .with_any(
            "plots",
            baseline.map(|baseline| Beside::new(choices(results, baseline), scatter(results, rows), 0.58)),
        )
        .with_any("tables", tables)
        .with("notes", notes(report))
}

pub fn further_tables(results: &Results, report: &Report) -> Figure {
    let tables = Stack::of_any(report.tables.iter().skip(main_tables(results)).map(table));
    Figure::default().with_any("more-tables", tables)
}
