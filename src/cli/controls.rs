//! `leakscope controls`

use super::answering::AnsweringArguments;
use super::captions::PairArguments;
use super::compare::add_sources;
use super::figures::{FigureArguments, as_text};
use super::terminal::Terminal;
use crate::error::Result;
use crate::report::controls_json;
use crate::report::figures::{controls_figure, question_figure};
use crate::service::RunControls;
use crate::store::{ControlsRun, Run};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct ControlsArguments {
    #[command(flatten)]
    pair: PairArguments,
    #[command(flatten)]
    figure: FigureArguments,
    /// Also write a run file, which the window opens with the controls
    #[arg(long, value_name = "RUN_FILE")]
    save: Option<PathBuf>,
    #[command(flatten)]
    answering: AnsweringArguments,
}

pub fn run(ControlsArguments { pair, figure, save, answering }: &ControlsArguments) -> Result<()> {
    save.as_deref().map_or(Ok(()), Run::check_destination)?;
    let request = answering.request()?;
    figure.check(&request.pictures)?;
    pair.probe(&request)?;
    let terminal = Terminal::new();
    let control = &terminal.control;
    let (mut host, comparison) = answering.compare(&request, &terminal)?;
    let request = comparison.request.clone();
    let pair = pair.probe(&request)?;
    let query = RunControls { request: request.clone(), pair: pair.clone().map(|(_, probe)| probe) };
    let controls = host.ask(&query, control)?.into();
    let result = ControlsRun { request: query.request, pair, model: comparison.model.clone(), controls };
    let tables = controls_figure(&result);
    let printed =
        terminal.print(if answering.run.json { controls_json(&result).to_string() } else { as_text(&tables) });
    let written = figure.write(&question_figure(&request).and(tables), &request.pictures);
    let mut run = Run { asked: answering.question.asked(), ..Run::new(comparison) };
    run.studies.controls = Some(result.into());
    let saved = save.as_ref().map_or(Ok(()), |path| add_sources(&mut run, &mut host, control).and(run.save(path)));
    printed.and(written).and(saved)
}
