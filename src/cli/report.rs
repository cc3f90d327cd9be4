//! `leakscope report`, and the printing of any long run's report.

use super::args::ForceArgument;
use super::figures::WidthArgument;
use super::terminal::{Terminal, one_line, table};
use crate::batch::eval::{Paired, Results, Task};
use crate::error::{Result, fail};
use crate::figure::{Figure, Format};
use crate::overwrite::check_distinct;
use crate::picture::expand_patterns;
use crate::receipts::Receipts;
use crate::report::Report;
use crate::report::figures::{report_figure, scores_figure, whole_audit_figure};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct ReportArguments {
    /// Results folders of one run's shards, or the folder that holds them. Two audits give their paired difference
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Also write this file; its extension (.json, .csv, .md, .tex, or .pdf, .svg or .png for a figure) chooses the format
    #[arg(long, value_name = "FILE")]
    out: Vec<PathBuf>,
    #[command(flatten)]
    force: ForceArgument,
    #[command(flatten)]
    width: WidthArgument,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

/// The report, its figure, and what keeps it from being whole. Only a figure that `is_drawn` has the rows' points.
fn read(folders: &[PathBuf], is_drawn: bool) -> Result<(Report, Figure, Vec<String>)> {
    if let Some(paired) = Paired::read(folders)? {
        let report = paired.report(false);
        let figure = report_figure(&report);
        return Ok((report, figure, paired.audits.iter().flat_map(Results::gaps).collect()));
    }
    let mut rows = Vec::new();
    let results = Results::read(folders, |row| rows.extend(is_drawn.then_some(row)))?;
    let report = results.report();
    let figure = match results.plan.task {
        Task::Audit => whole_audit_figure(&results, &report),
        _ => scores_figure(&results, &report, &rows),
    };
    Ok((report, figure, results.gaps()))
}

pub fn run(arguments: &ReportArguments) -> Result<()> {
    let is_figure = |path: &&PathBuf| Format::of(path).is_some_and(|format| format != Format::Csv);
    let (figures, texts): (Vec<&PathBuf>, Vec<&PathBuf>) = arguments.out.iter().partition(is_figure);
    texts.iter().try_for_each(|path| Report::check_format(path))?;
    let folders = expand_patterns(&arguments.folders);
    let outputs = arguments.force.outputs(&[]).sparing(Results::stored_files(&folders));
    // `eval` wrote the reports in a results folder, and has their receipts there.
    let outputs_for = |path: &Path| match path.parent().map(Receipts::in_results) {
        Some(receipts) if !receipts.is_empty() => outputs.with_receipts(receipts),
        _ => outputs.clone(),
    };
    arguments.out.iter().try_for_each(|path| outputs_for(path).check(path))?;
    check_distinct(&arguments.out)?;
    let (report, figure, gaps) = read(&folders, !figures.is_empty())?;
    texts.iter().try_for_each(|path| report.write(path, &outputs_for(path)))?;
    figures.iter().try_for_each(|path| figure.write(path, arguments.width.columns, &outputs_for(path)))?;
    print(Terminal::new(), &report, arguments.json)?;
    match gaps[..] {
        [] => Ok(()),
        ref gaps => fail!("{} Finish the run, and report again", gaps.join(" ")),
    }
}

pub fn print(terminal: Terminal, report: &Report, json: bool) -> Result<()> {
    if json {
        return terminal.finish(&report.json);
    }
    let tables = report.tables.iter().map(|each| format!("{}\n{}", each.title, table(&each.texts(str::to_owned), 1)));
    let lines = |texts: &[String]| texts.iter().map(|text| one_line(text)).collect::<Vec<_>>().join("\n");
    let ending = lines(&[&report.notes[..], &report.warnings].concat());
    let opening = report.finding.as_deref().map(one_line).into_iter().chain([lines(&report.heading)]);
    terminal.finish(opening.chain(tables).chain([ending]).collect::<Vec<_>>().join("\n\n"))
}

pub fn check_some_row_is_good(results: &Results) -> Result<()> {
    if results.summary.all.rows == 0 && results.summary.bad_rows > 0 {
        let first = results.summary.named_bad_rows.values().find_map(|row| row.error.clone()).unwrap_or_default();
        fail!("every row is bad, starting with {}; mend that and run again", one_line(&first));
    }
    Ok(())
}
