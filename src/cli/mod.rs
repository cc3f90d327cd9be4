//! The command line. Results go to stdout; progress and errors go to stderr.

mod args;
mod compare;
mod models;
mod probe;
mod terminal;

use crate::error::{Error, Result, catch_panic};
use crate::study::{Run, export};
use args::{Arguments, Command};
use clap::Parser;
use std::process::ExitCode;

pub fn run() -> ExitCode {
    match catch_panic(|| dispatch(Arguments::parse())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(if matches!(error, Error::Usage(_)) { 2 } else { 1 })
        }
    }
}

fn dispatch(arguments: Arguments) -> Result<()> {
    match arguments.command {
        None => crate::ui::open_window(arguments.paths, arguments.model, arguments.device),
        Some(Command::Compare(arguments)) => compare::run(&arguments),
        Some(Command::Probe(arguments)) => probe::run(&arguments),
        Some(Command::Models(arguments)) => models::run(&arguments),
        Some(Command::Export(arguments)) => {
            let step = arguments.step.map(|step| step.get() - 1);
            let options = export::Options { step, top: arguments.top.get(), scale_matched: arguments.scale_matched };
            export::export(&Run::open(&arguments.run_file)?, &arguments.out, options)
        }
    }
}
