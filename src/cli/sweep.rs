//! `leakscope sweep`

use super::answering::chosen_step;
use super::figures::as_text;
use super::study::StudyArguments;
use super::terminal::Terminal;
use crate::analysis::{Subject, Sweep, Watch};
use crate::batch::Pace;
use crate::error::{Result, misuse};
use crate::report::figures::sweep_figure;
use crate::report::sweep_json;
use crate::service::{CompareOptions, Describe};
use crate::store::Run;
use std::num::NonZeroUsize;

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
    study: StudyArguments,
}

pub fn run(SweepArguments { word, step, leakage, study }: &SweepArguments) -> Result<()> {
    let answering = &study.answering;
    let request = study.request()?;
    let probe = study.probe(&request)?.filter(|_| *leakage);
    if *leakage && probe.is_none() {
        misuse!("--leakage needs two images; give another");
    }
    if let Some(word) = word {
        if word.trim().is_empty() {
            misuse!("--word is empty; give a word, or leave it out to sweep the answer");
        }
        Watch::check(word)?;
    }
    let terminal = Terminal::new();
    let control = &terminal.control;
    let (mut client, comparison) = answering.compare(&request, CompareOptions::default(), &terminal)?;
    let subject = match (word, probe) {
        (Some(word), _) => Subject::word(word.trim(), &comparison, chosen_step(*step, &comparison)?),
        (None, Some((pair, probe))) => Subject::Leakage { pair, probe: probe.into() },
        (None, None) => Subject::Answer,
    };
    let mut sweep = Sweep::new(comparison.request.clone(), &comparison, subject, client.ask(&Describe, control)?.depth);
    let mut pace = Pace { stage: "Run", done: 0, total: sweep.runs(), since: None };
    while let Some((row, next)) = sweep.next_run() {
        pace.next_row(control)?;
        sweep.rows[row].extend(client.ask(&next, &control.quiet())?);
    }
    let mut run = Run::new(comparison);
    let result = sweep_figure(&sweep, sweep.cell_of(&sweep.request.settings));
    let printed = terminal.print(if answering.run.json { sweep_json(&sweep).to_string() } else { as_text(&result) });
    run.studies.sweeps.push(sweep.into());
    printed.and(study.write(result, run, &mut client, control))
}
