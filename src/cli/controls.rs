//! `leakscope controls`

use super::figures::as_text;
use super::study::StudyArguments;
use super::terminal::Terminal;
use crate::error::Result;
use crate::report::controls_json;
use crate::report::figures::controls_figure;
use crate::service::{CompareOptions, RunControls};
use crate::store::{ControlsRun, Run};

pub fn run(study: &StudyArguments) -> Result<()> {
    let answering = &study.answering;
    let request = study.request()?;
    study.probe(&request)?;
    let terminal = Terminal::new();
    let control = &terminal.control;
    let (mut client, comparison) = answering.compare(&request, CompareOptions::default(), &terminal)?;
    // Again, now with the model's defaults.
    let pair = study.probe(&comparison.request)?;
    let query =
        RunControls { request: comparison.request.clone(), pair: pair.clone().map(|(_, probe)| Box::new(probe)) };
    let controls = client.ask(&query, control)?.into();
    let result = ControlsRun { request: query.request, pair, model: comparison.model.clone(), controls };
    let tables = controls_figure(&result);
    let printed =
        terminal.print(if answering.run.json { controls_json(&result).to_string() } else { as_text(&tables) });
    let mut run = Run::new(comparison);
    run.studies.controls = Some(result.into());
    printed.and(study.write(tables, run, &mut client, control))
}
