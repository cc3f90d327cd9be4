//! `leakscope models`

use super::machine::MachineArguments;
use super::names::variant;
use super::terminal::{Terminal, table};
use crate::analysis::Defaults;
use crate::compute::Precision;
use crate::error::Result;
use crate::model::DEFAULT_MODEL;
use crate::service::{Machine, Survey};
use crate::system::format_bytes;

#[derive(clap::Args)]
pub struct ModelsArguments {
    #[command(flatten)]
    machine: MachineArguments,
    /// The precision whose need for memory is listed
    #[arg(long, default_value = "exact", value_parser = variant::<Precision>())]
    precision: Precision,
}

pub fn run(ModelsArguments { machine, precision }: &ModelsArguments) -> Result<()> {
    let terminal = Terminal::new();
    let Machine { device, fallback, free_bytes: free, models, .. } =
        machine.client(*precision).ask(&Survey, &terminal.control)?;
    if let Some(reason) = fallback {
        terminal.warn(&reason);
    }
    if machine.json {
        return terminal.finish(
            serde_json::json!({"default": DEFAULT_MODEL, "device": device, "precision": precision, "free_bytes": free, "models": models}),
        );
    }
    let start = |id: &str| Defaults::by_name(id).map_or(String::new(), |own| format!(" {}", own.origin()[1]));
    let measured: String = models
        .iter()
        .filter_map(|model| Some(format!("{}: {}{}\n", model.id, model.measured.as_ref()?, start(&model.id))))
        .collect();
    let mut rows = vec![["model", "verified on", "download", "memory", "fits", "cached"].map(String::from).to_vec()];
    for model in models {
        let sizes = [model.download_bytes, model.memory_bytes].map(format_bytes);
        let marks = [model.fits, model.cached].map(|holds| if holds { "yes" } else { "no" }.to_owned());
        rows.push([[model.id, model.verified], sizes, marks].concat());
    }
    let note = "The first is the default. --model takes any other hub id or folder of these families.";
    terminal.finish(format!(
        "{}\n\n{measured}Leakage was not measured on the others.\n\n{device} has {} free. {note}",
        table(&rows, 2),
        format_bytes(free)
    ))
}
