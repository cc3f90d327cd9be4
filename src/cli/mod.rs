//! The command line. Results go to stdout; progress and errors go to stderr.

mod args;
mod chain;
mod compare;
mod eval;
mod models;
mod probe;
mod synth;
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
        None => crate::ui::open_window(arguments.paths, arguments.model, arguments.adapter, arguments.device),
        Some(Command::Compare(arguments)) => compare::run(&arguments),
        Some(Command::Probe(arguments)) => probe::run(&arguments),
        Some(Command::Eval(arguments)) => eval::eval(&arguments),
        Some(Command::Tune(arguments)) => eval::tune(&arguments),
        Some(Command::Report(arguments)) => eval::report(&arguments),
        Some(Command::Chain(arguments)) => chain::run(&arguments),
        Some(Command::Synth(arguments)) => synth::run(&arguments),
        Some(Command::Models(arguments)) => models::run(&arguments),
        Some(Command::Export(arguments)) => {
            let step = arguments.step.map(|step| step.get() - 1);
            let options = export::Options { step, top: arguments.top.get(), scale_matched: arguments.scale_matched };
            export::export(&Run::open(&arguments.run_file)?, &arguments.out, options)
        }
    }
}
