//! `leakscope eval`, `tune` and `report`

use super::args::{ForceArgument, RunArguments, SystemArgument};
use super::figures::WidthArgument;
use super::method::ParameterArguments;
use super::names::variant;
use super::preview;
use super::terminal::{Terminal, one_line, table};
use crate::analysis::{Choices, Settings, Wording};
use crate::batch::eval::{Approach, EvalRequest, Evaluation, Grid, Results, Shard, Task, Tuning};
use crate::dataset::{AnswerForm, Encoding, ReadingOptions, read_text};
use crate::error::{Result, fail, misuse};
use crate::figure::Format;
use crate::method::{Method, MethodSpec, Values};
use crate::overwrite::check_distinct;
use crate::picture::expand_patterns;
use crate::receipts::Receipts;
use crate::report::Report;
use crate::report::figures::scores_figure;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
struct DataArguments {
    /// A pairs or questions file, or a benchmark's file or folder
    data: PathBuf,
    /// [default: leakage for pairs, qa for questions]
    #[arg(long, value_parser = variant::<Task>())]
    task: Option<Task>,
    /// What is scored beside the baseline: focus, vcd, targeted, contrast, delimiter, isolate, recipe or chain.
    /// A name may carry labels and values, as in contrast+labels or focus+lambda=0.3 [default: focus,vcd]
    #[arg(long, value_delimiter = ',')]
    method: Vec<Approach>,
    #[command(flatten)]
    parameters: ParameterArguments,
    /// Keep only this category
    #[arg(long, value_name = "NAME")]
    category: Option<String>,
    /// Keep only the first N rows, before they are split into shards
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// How the answers name an option: by letter, by text, or by its index from 0 or 1 [default: letter, else text]
    #[arg(long, value_name = "FORM", value_parser = variant::<AnswerForm>())]
    answers: Option<AnswerForm>,
    /// Where an answer lists several options or numbers, count any one of them as right
    #[arg(long)]
    any_answer: bool,
    /// Of text files that are not Unicode, such as windows-1252, windows-1251, gbk, shift_jis or macintosh
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,
    #[command(flatten)]
    system: SystemArgument,
    /// A JSON file that replaces the prompts' wording
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,
    /// Keep the merged option at C, as the paper's authors do
    #[arg(long)]
    fixed_order: bool,
    /// The longest answer of the describe task [default: 64]
    #[arg(long, value_name = "N")]
    max_tokens: Option<usize>,
    /// What measures image similarity: auto, tower, or a CLIP model's hub id or folder
    #[arg(long, value_name = "SOURCE", default_value = "auto")]
    similarity: String,
}

#[derive(clap::Args)]
pub struct EvalArguments {
    #[command(flatten)]
    data: DataArguments,
    /// The folder for the results; run the same command again to resume
    #[arg(long, value_name = "DIR", required_unless_present = "preview")]
    out: Option<PathBuf>,
    #[command(flatten)]
    force: ForceArgument,
    /// Print the first 5 rows, or --limit, as the model would get them, and score nothing
    #[arg(long)]
    preview: bool,
    /// Score every Nth row, starting with the Ith (from 1)
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,
    #[command(flatten)]
    run: RunArguments,
}

#[derive(clap::Args)]
pub struct TuneArguments {
    #[command(flatten)]
    data: DataArguments,
    /// The folder for the results; run the same command again to resume
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    force: ForceArgument,
    /// Tune on this instead of on a seeded tenth of DATA
    #[arg(long, value_name = "DATA")]
    validation: Option<PathBuf>,
    #[command(flatten)]
    grid: Grid,
    #[command(flatten)]
    run: RunArguments,
}

#[derive(clap::Args)]
pub struct ReportArguments {
    /// Results folders of one run's shards, or the folder that holds them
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

impl DataArguments {
    fn choices(&self, run: &RunArguments) -> Result<Choices> {
        Ok(Choices { max_tokens: self.max_tokens, ..self.parameters.choices(run)? })
    }

    /// A recipe is scored even if --method does not name it.
    fn approaches(&self, choices: &Choices) -> Vec<Approach> {
        let is_named = self.method.iter().any(|approach| approach.method == Method::Recipe);
        let recipe = (choices.recipe.is_some() && !is_named).then_some(Approach::of(Method::Recipe, false));
        self.method.iter().copied().chain(recipe).collect()
    }

    fn settings(&self, run: &RunArguments, defaults: &Settings) -> Result<Settings> {
        let choices = self.choices(run)?;
        let methods: Vec<MethodSpec> = self.method.iter().map(|approach| MethodSpec::of(approach.method)).collect();
        choices.resolve_for(&methods, defaults)
    }

    fn request(&self, out: &Path, run: &RunArguments, shard: Shard) -> Result<EvalRequest> {
        if self.max_tokens.is_some() && self.task != Some(Task::Describe) {
            misuse!("--max-tokens goes with --task describe");
        }
        let read_wording = |path: &Path| Wording::parse(&read_text(path)?, path.display());
        let choices = self.choices(run)?;
        let settings = self.settings(run, &Settings::default())?;
        let methods = self.approaches(&choices);
        // A method whose start differs from the shared value keeps it, unless the user gave one.
        let own_starts = |&approach: &Approach| {
            let (starts, shared) = (approach.over(&settings).spec.starts(), settings.spec.values);
            let differs = |parameter| shared.get(parameter).is_some_and(|value| starts.get(parameter) != Some(value));
            let own = starts.only(|parameter| differs(parameter) && choices.values.get(parameter).is_none());
            (own != Values::NONE).then_some((approach, own))
        };
        Ok(EvalRequest {
            system: self.system.system.clone(),
            task: self.task,
            own_values: methods.iter().filter_map(own_starts).collect(),
            methods,
            category: self.category.clone(),
            limit: self.limit.map(NonZeroUsize::get),
            reading: ReadingOptions { answers: self.answers, any_answer: self.any_answer, encoding: self.encoding },
            shard,
            wording: self.template.as_deref().map_or(Ok(Wording::default()), read_wording)?,
            fixed_order: self.fixed_order,
            similarity: self.similarity.clone(),
            ..EvalRequest::new(self.data.clone(), out.to_owned(), settings)
        })
    }
}

pub fn eval(arguments: &EvalArguments) -> Result<()> {
    arguments.run.refuse_remote("eval")?;
    let out = arguments.out.clone().unwrap_or_default();
    let request = arguments.data.request(&out, &arguments.run, arguments.shard)?;
    if arguments.preview {
        return preview::run(&request, arguments.run.json);
    }
    let files = Report::files_for(&request, arguments.force.replace())?;
    let terminal = Terminal::new();
    let mut evaluation = Evaluation::prepare(request, &terminal.control)?;
    evaluation.plan.data_warnings.iter().for_each(|warning| terminal.warn(warning));
    let (mut client, defaults) = arguments.run.open(&terminal)?;
    evaluation.plan.settings = arguments.data.settings(&arguments.run, &defaults)?;
    let session = client.here()?.session(&terminal.control)?;
    let results = evaluation.start(session, &terminal.control)?.finish(session, &terminal.control)?;
    let report = results.report();
    report.write_into(&files)?;
    print(terminal, &report, arguments.run.json)?;
    if results.summary.all.rows == 0 && results.summary.bad_rows > 0 {
        let first = results.summary.named_bad_rows.values().find_map(|row| row.error.clone()).unwrap_or_default();
        fail!("every row is bad, starting with {}; mend that and run again", one_line(&first));
    }
    Ok(())
}

pub fn tune(arguments: &TuneArguments) -> Result<()> {
    let TuneArguments { data, out, force, validation, grid, run } = arguments;
    run.refuse_remote("tune")?;
    let request = data.request(out, run, Shard::default())?;
    let files = Report::files_for(&request, force.replace())?;
    let terminal = Terminal::new();
    let mut tuning = Tuning::prepare(request, validation.clone(), grid.clone(), files.clone(), &terminal.control)?;
    tuning.rest.plan.data_warnings.iter().chain(&tuning.warning()).for_each(|warning| terminal.warn(warning));
    let (mut client, defaults) = run.open(&terminal)?;
    tuning.rest.plan.settings = data.settings(run, &defaults)?;
    let report = tuning.run(client.here()?.session(&terminal.control)?, &terminal.control)?.report();
    report.write_into(&files)?;
    print(terminal, &report, run.json)
}

pub fn report(arguments: &ReportArguments) -> Result<()> {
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
    let mut rows = Vec::new();
    let results = Results::read(&folders, |row| rows.extend((!figures.is_empty()).then_some(row)))?;
    let report = results.report();
    texts.iter().try_for_each(|path| report.write(path, &outputs_for(path)))?;
    figures.iter().try_for_each(|path| {
        scores_figure(&results, &report, &rows).write(path, arguments.width.columns, &outputs_for(path))
    })?;
    print(Terminal::new(), &report, arguments.json)?;
    match results.gaps()[..] {
        [] => Ok(()),
        ref gaps => fail!("{} Finish the run, and report again", gaps.join(" ")),
    }
}

fn print(terminal: Terminal, report: &Report, json: bool) -> Result<()> {
    if json {
        return terminal.finish(&report.json);
    }
    let tables = report.tables.iter().map(|each| format!("{}\n{}", each.title, table(&each.texts(str::to_owned), 1)));
    let lines = |texts: &[String]| texts.iter().map(|text| one_line(text)).collect::<Vec<_>>().join("\n");
    let ending = lines(&[&report.notes[..], &report.warnings].concat());
    terminal.finish([lines(&report.heading)].into_iter().chain(tables).chain([ending]).collect::<Vec<_>>().join("\n\n"))
}
