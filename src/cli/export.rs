//! `leakscope export`

use super::args::ForceArgument;
use super::figures::WidthArgument;
use super::names::one_of;
use crate::error::Result;
use crate::report::figures::Scale;
use crate::report::{ExportOptions, export};
use crate::store::{Run, View};
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct ExportArguments {
    run_file: PathBuf,
    /// Where to write; its extension (.json, .csv, .svg, .png, .pdf or .html) chooses the format
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    force: ForceArgument,
    /// What a figure shows [default: compare]. With it, CSV holds that figure's values in place of every step
    #[arg(long, value_parser = one_of(View::OF_RUNS))]
    view: Option<View>,
    /// The parts of the figure to keep, such as images,answers,leakage [default: all]
    #[arg(long, value_name = "NAME,NAME", value_delimiter = ',')]
    panels: Vec<String>,
    #[command(flatten)]
    width: WidthArgument,
    /// The step that a figure shows, from 1 [default: the one that was selected, or else where the answers part]
    #[arg(long, value_name = "N")]
    step: Option<NonZeroUsize>,
    /// Candidates for each step, in JSON and CSV
    #[arg(long, value_name = "N", default_value = "5")]
    top: NonZeroUsize,
    /// Plot logits in place of probabilities
    #[arg(long)]
    logits: bool,
    /// Divide f_final by the number of images, in figures and reports
    #[arg(long)]
    scale_matched: bool,
}

pub fn run(arguments: ExportArguments) -> Result<()> {
    let options = ExportOptions {
        step: arguments.step.map(|step| step.get() - 1),
        top: arguments.top.get(),
        scale: Scale { shows_logits: arguments.logits, is_matched: arguments.scale_matched },
        view: arguments.view,
        panels: arguments.panels,
        width: arguments.width.columns,
    };
    let outputs = arguments.force.outputs(&[]).sparing([&arguments.run_file]);
    outputs.check_place(&arguments.out)?;
    export(&Run::open(&arguments.run_file, &outputs.receipts)?, &arguments.out, options, &outputs)
}
