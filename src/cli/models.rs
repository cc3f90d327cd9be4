//! `leakscope models`

use super::args::variant;
use super::terminal::{Terminal, table};
use crate::compute::{Backend, DeviceChoice};
use crate::error::Result;
use crate::model::{DEFAULT_MODEL, list_models};
use crate::system::format_bytes;

#[derive(clap::Args)]
pub struct ModelsArguments {
    /// Whose free memory the models are held against
    #[arg(long, default_value = "auto", value_parser = variant::<DeviceChoice>())]
    device: DeviceChoice,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &ModelsArguments) -> Result<()> {
    let backend = Backend::new(arguments.device)?;
    let device = backend.label();
    let free = backend.free_memory_bytes();
    let models = list_models(free);
    let terminal = Terminal::new();
    backend.fallback.inspect(|reason| terminal.warn(reason));
    if arguments.json {
        return terminal.finish(
            serde_json::json!({"default": DEFAULT_MODEL, "device": device, "free_bytes": free, "models": models}),
        );
    }
    let measured: String =
        models.iter().filter_map(|model| Some(format!("{}: {}\n", model.id, model.measured?))).collect();
    let mut rows = vec![["model", "verified on", "download", "memory", "fits", "cached"].map(String::from).to_vec()];
    for model in models {
        let sizes = [model.download_bytes, model.memory_bytes].map(format_bytes);
        let marks = [model.fits, model.cached].map(|holds| if holds { "yes" } else { "no" }.to_owned());
        rows.push([[model.id, model.verified].map(String::from), sizes, marks].concat());
    }
    let note = "The first is the default. --model takes any other hub id or folder of these families.";
    terminal.finish(format!(
        "{}\n\n{measured}Leakage was not measured on the others.\n\n{device} has {} free. {note}",
        table(&rows, 2),
        format_bytes(free)
    ))
}
