//! `leakscope synth`

use super::args::{ForceArgument, RunArguments};
use super::terminal::{Terminal, one_line};
use crate::analysis::{Defaults, Session};
use crate::batch::synth::SynthRequest;
use crate::error::Result;
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct SynthArguments {
    /// A folder of images
    folder: PathBuf,
    /// The folder for the stages and the training files; run the same command again to resume
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    force: ForceArgument,
    /// Records to keep [default: as many as there are images]
    #[arg(long, value_name = "N")]
    count: Option<NonZeroUsize>,
    /// Another model for the text-only stages: any supported one, or a Llama or Qwen2 chat model
    #[arg(long, value_name = "ID_OR_FOLDER")]
    text_model: Option<String>,
    #[command(flatten)]
    run: RunArguments,
}

pub fn run(SynthArguments { folder, out, force, count, text_model, run }: &SynthArguments) -> Result<()> {
    run.refuse_remote("synth")?;
    let request = SynthRequest {
        folder: folder.clone(),
        out: out.clone(),
        count: count.map(NonZeroUsize::get),
        settings: run.choices().resolve(&Defaults::default())?,
        replace: force.replace(),
    };
    let terminal = Terminal::new();
    let mut synthesiser = request.prepare(&terminal.control)?;
    let (mut client, defaults) = run.open(&terminal)?;
    synthesiser.request.settings = run.choices().resolve(&defaults.settings.into())?;
    let viewer = client.here()?.session(&terminal.control)?;
    let mut writer =
        text_model.as_deref().map(|name| Session::open_for_text(name, viewer, &terminal.control)).transpose()?;
    let synthesis = synthesiser.run(viewer, writer.as_mut(), &terminal.control)?;
    if run.json {
        return terminal.finish(synthesis.json());
    }
    let skipped: String =
        synthesis.bad_images().iter().map(|cause| format!("Skipped: {}\n", one_line(cause))).collect();
    let advice = match synthesis.kept().next() {
        Some(_) => "A model wrote them, and some will be wrong: review them in the window's Chain tab.",
        None => "No record was kept. Try more related images, a larger --count or a larger model.",
    };
    terminal.finish(format!("{skipped}{}\n{advice}\nThe training files are in {}.", synthesis.summary(), out.display()))
}
