//! `leakscope sweep`

use super::answering::{AnsweringArguments, chosen_step};
use super::captions::PairArguments;
use super::compare::add_sources;
use super::figures::{FigureArguments, as_text};
use super::terminal::Terminal;
use crate::analysis::{Subject, Sweep};
use crate::batch::Pace;
use crate::error::{Result, misuse};
use crate::report::figures::{question_figure, sweep_figure};
use crate::report::sweep_json;
use crate::service::Describe;
use crate::store::Run;
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct SweepArguments {
    /// Sweep this word's probability, in place of the answer
    #[arg(long, value_name = "WORD", allow_hyphen_values = true)]
    word: Option<String>,
    /// The word's step, from 1 [default: where the answers part]
    #[arg(long, value_name = "N", requires = "word")]
    step: Option<NonZeroUsize>,
    /// Sweep the method's C, in place of the answer
    #[arg(long, conflicts_with = "word")]
    leakage: bool,
    #[command(flatten)]
    pair: PairArguments,
    #[command(flatten)]
    figure: FigureArguments,
    /// Also write a run file, which the window opens with the sweep
    #[arg(long, value_name = "RUN_FILE")]
    save: Option<PathBuf>,
    #[command(flatten)]
    answering: AnsweringArguments,
}

pub fn run(SweepArguments { word, step, leakage, pair, figure, save, answering }: &SweepArguments) -> Result<()> {
    save.as_deref().map_or(Ok(()), Run::check_destination)?;
    let request = answering.request()?;
    figure.check(&request.pictures)?;
    let probe = pair.probe(&request)?.filter(|_| *leakage);
    if *leakage && probe.is_none() {
        misuse!("--leakage needs two images; give another");
    }
    if word.as_ref().is_some_and(|word| word.trim().is_empty()) {
        misuse!("--word is empty; give a word, or leave it out to sweep the answer");
    }
    let terminal = Terminal::new();
    let control = &terminal.control;
    let (mut host, comparison) = answering.compare(&request, &terminal)?;
    let subject = match (word, probe) {
        (Some(word), _) => Subject::word(word.trim(), &comparison, chosen_step(*step, &comparison)?),
        (None, Some((pair, probe))) => Subject::Leakage { pair, probe: probe.into() },
        (None, None) => Subject::Answer,
    };
    let mut sweep = Sweep::new(&comparison, subject, host.ask(&Describe, control)?.depth);
    let mut pace = Pace { stage: "Run", done: 0, total: sweep.runs(), since: None };
    while let Some((row, next)) = sweep.next_run() {
        pace.next_row(control)?;
        sweep.rows[row].extend(host.ask(&next, &control.quiet())?);
        pace.done += 1;
    }
    let mut run = Run { asked: answering.question.asked(), ..Run::new(comparison) };
    let asked = run.asked_images();
    let result = sweep_figure(&sweep, &asked, sweep.cell_of(sweep.request.settings));
    let printed =
        terminal.print(if answering.run.json { sweep_json(&sweep, &asked).to_string() } else { as_text(&result) });
    let written = figure.write(&question_figure(&request).and(result), &request.pictures);
    run.studies.sweeps.push(sweep.into());
    let saved = save.as_ref().map_or(Ok(()), |path| add_sources(&mut run, &mut host, control).and(run.save(path)));
    printed.and(written).and(saved)
}
