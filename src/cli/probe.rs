//! `leakscope probe`

use super::args::{RunArguments, SystemArgument};
use super::method::MethodArguments;
use super::terminal::{Terminal, one_line, table};
use crate::analysis::{Defaults, Leaks, Probe, ProbeRequest};
use crate::error::{Result, misuse};
use crate::model::ModelInfo;
use crate::picture::open_pictures;
use crate::report::probe_json;
use crate::service::Describe;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct ProbeArguments {
    #[arg(required = true, num_args = 1..=2, value_name = "IMAGE", action = clap::ArgAction::Set)]
    images: Vec<PathBuf>,
    /// Give it twice, in image order [default: drafted by the model]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    caption: Vec<String>,
    /// The option that describes both images [default: the captions joined by "and"]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    merged: Option<String>,
    #[command(flatten)]
    system: SystemArgument,
    /// Keep the merged option at C, as the paper's authors do, instead of rotating the options
    #[arg(long)]
    fixed_order: bool,
    #[command(flatten)]
    method: MethodArguments,
    #[command(flatten)]
    run: RunArguments,
}

pub fn run(arguments: &ProbeArguments) -> Result<()> {
    let captions = match &arguments.caption[..] {
        [] => [None, None],
        [first, second] => [Some(first.clone()), Some(second.clone())],
        _ => misuse!("give --caption twice, once for each image, or not at all"),
    };
    let choices = arguments.method.choices(&arguments.run)?;
    choices.resolve(&Defaults::default())?;
    let Ok(pictures) = open_pictures(&arguments.images)?.try_into() else {
        misuse!("the probe takes exactly two images; give two files");
    };
    let terminal = Terminal::new();
    let (mut client, defaults) = arguments.run.open(&terminal)?;
    let request = ProbeRequest {
        pictures,
        system: arguments.system.system.clone(),
        captions,
        merged: arguments.merged.clone(),
        fixed_order: arguments.fixed_order,
        settings: choices.resolve(&defaults)?,
    };
    let (probe, leaks) = client.measure_pair(&request, &terminal.control)?;
    let model = client.ask(&Describe, &terminal.control)?.info;
    terminal.finish(match arguments.run.json {
        true => probe_json(&probe, &leaks, request.settings.alpha(), &model).to_string(),
        false => readable(&probe, &leaks, &model),
    })
}

fn readable(probe: &Probe, leaks: &Leaks, model: &ModelInfo) -> String {
    let settings = &probe.settings;
    let mut lines = Vec::new();
    for (number, caption) in (1..).zip(&probe.captions) {
        lines.push(format!(
            "Image {number}  {}{}",
            one_line(&caption.text),
            if caption.drafted { "  [drafted by the model]" } else { "" }
        ));
    }
    let mut rows = vec![["% of choices", "target", "distractor", "merged"].map(String::from).to_vec()];
    for (name, tally) in probe.conditions(settings.alpha()) {
        rows.push([name].into_iter().chain(tally.shares().values().map(|share| format!("{share:.1}"))).collect());
    }
    lines.push(format!(
        "Merged   {}\n\n{}\n\n{}",
        one_line(&probe.merged),
        table(&rows, 1),
        probe.summary(settings.alpha())
    ));
    lines.extend(probe.pooled_summary(settings.alpha()));
    lines.extend(leaks.summary(settings, settings.alpha()));
    lines.push(format!("The letters held at least {:.1}% of the probability.", 100.0 * probe.letter_mass()));
    lines.extend(probe.warnings(settings.alpha()).iter().map(|warning| format!("Warning: {warning}")));
    format!("{}\n\n{model}\n{}\n{}", lines.join("\n"), settings.summary(), settings.spec.credit())
}
