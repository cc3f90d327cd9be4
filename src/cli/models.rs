//! `leakscope models`

use super::machine::MachineArguments;
use super::terminal::{Terminal, table};
use crate::error::Result;
use crate::model::DEFAULT_MODEL;
use crate::service::{Machine, Survey};
use crate::system::format_bytes;

pub fn run(arguments: &MachineArguments) -> Result<()> {
    let terminal = Terminal::new();
    let Machine { device, fallback, free_bytes: free, models, .. } =
        arguments.client().ask(&Survey, &terminal.control)?;
    fallback.inspect(|reason| terminal.warn(reason));
    if arguments.json {
        return terminal.finish(
            serde_json::json!({"default": DEFAULT_MODEL, "device": device, "free_bytes": free, "models": models}),
        );
    }
    let measured: String =
        models.iter().filter_map(|model| Some(format!("{}: {}\n", model.id, model.measured.as_ref()?))).collect();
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
