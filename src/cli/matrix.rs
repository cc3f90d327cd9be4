//! `leakscope matrix`

use super::args::{RunArguments, SystemArgument};
use super::captions::CaptionArguments;
use super::figures::{FigureArguments, as_text};
use super::method::MethodArguments;
use super::names::variant;
use super::terminal::Terminal;
use crate::analysis::{Defaults, Matrix, MatrixRequest, Measure, Request};
use crate::batch::Pace;
use crate::error::{Result, misuse};
use crate::picture::open_pictures;
use crate::report::figures::matrix_figure;
use crate::report::matrix_json;
use crate::service::Describe;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct MatrixArguments {
    /// From 2 to 16 images, or folders of them
    #[arg(required = true, value_name = "IMAGE")]
    images: Vec<PathBuf>,
    /// What each cell holds
    #[arg(long, default_value = "l", value_parser = variant::<Measure>())]
    measure: Measure,
    /// The method's figures, in place of the baseline's
    #[arg(long)]
    with_method: bool,
    #[command(flatten)]
    captions: CaptionArguments,
    #[command(flatten)]
    system: SystemArgument,
    #[command(flatten)]
    figure: FigureArguments,
    #[command(flatten)]
    method: MethodArguments,
    #[command(flatten)]
    run: RunArguments,
}

pub fn run(arguments: &MatrixArguments) -> Result<()> {
    let MatrixArguments { measure, with_method, .. } = *arguments;
    let choices = arguments.method.choices(&arguments.run)?;
    choices.resolve(&Defaults::default())?;
    let pictures = open_pictures(&arguments.images)?;
    if pictures.len() < 2 {
        misuse!("a matrix needs two images or more; give another");
    }
    MatrixRequest::check_size(pictures.len())?;
    arguments.figure.check(&pictures, None)?;
    let mut pairs = arguments.captions.pairs(&Request {
        pictures,
        system: arguments.system.system.clone(),
        ..Request::default()
    })?;
    let terminal = Terminal::new();
    let control = &terminal.control;
    let (mut client, defaults) = arguments.run.open(&terminal)?;
    pairs.settings = choices.resolve(&defaults)?;
    let request = MatrixRequest { pairs, measure, with_method };
    let mut pace = Pace { stage: "Pair", done: 0, total: request.every_pair().len(), since: None };
    let mut readings = Vec::new();
    for (pair, probe) in request.every_pair().into_iter().filter_map(|pair| Some((pair, request.pairs.probe(pair)?))) {
        pace.next_row(control)?;
        let probe = client.ask(&probe, &control.quiet())?;
        let curve = request.leak_request(pair, &probe).map(|leak| client.ask(&leak, &control.quiet())).transpose()?;
        readings.push((pair, request.read(&probe, curve.as_ref())));
    }
    let matrix = Matrix { request, model: client.ask(&Describe, control)?.info, readings };
    let figure = matrix_figure(&matrix, None);
    let printed = terminal.finish(if arguments.run.json { matrix_json(&matrix).to_string() } else { as_text(&figure) });
    printed.and(arguments.figure.write(&figure, &matrix.request.pairs.pictures))
}
