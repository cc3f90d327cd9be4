//! `leakscope chain`

use super::args::{ForceArgument, RunArguments, SystemArgument};
use super::method::MethodArguments;
use super::terminal::{Terminal, one_line};
use crate::analysis::{Chain, ChainRequest, Choices, DecodingOptions, Defaults};
use crate::error::Result;
use crate::picture::open_pictures;
use crate::report::chain_json;
use crate::store::Run;
use crate::system::counted;
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct ChainArguments {
    /// Images or folders of images, in order
    #[arg(required = true, value_name = "IMAGE")]
    images: Vec<PathBuf>,
    /// The question
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: String,
    #[command(flatten)]
    system: SystemArgument,
    /// [default: three more than there are images]
    #[arg(long, value_name = "N")]
    max_steps: Option<NonZeroUsize>,
    /// The most tokens in each answer
    #[arg(long, value_name = "N", default_value_t = DecodingOptions::default().max_tokens)]
    max_tokens: usize,
    /// Also write a run file, with the chain and the direct answers to the same question
    #[arg(long, value_name = "RUN_FILE")]
    save: Option<PathBuf>,
    #[command(flatten)]
    force: ForceArgument,
    #[command(flatten)]
    method: MethodArguments,
    #[command(flatten)]
    run: RunArguments,
}

pub fn run(arguments: &ChainArguments) -> Result<()> {
    let choices = Choices { max_tokens: Some(arguments.max_tokens), ..arguments.method.choices(&arguments.run)? };
    let mut request =
        ChainRequest::new(open_pictures(&arguments.images)?, &arguments.prompt, choices.resolve(&Defaults::default())?);
    request.max_steps = arguments.max_steps.map_or(request.max_steps, NonZeroUsize::get);
    request.system.clone_from(&arguments.system.system);
    request.check()?;
    let outputs = arguments.force.outputs(&request.pictures);
    outputs.check_all(&arguments.save)?;
    let terminal = Terminal::new();
    let (mut client, defaults) = arguments.run.open(&terminal)?;
    request.settings = choices.resolve(&defaults)?;
    let chain = client.ask(&request, &terminal.control)?;
    let saved = arguments.save.as_ref().map_or(Ok(()), |path| {
        let direct = client.ask(&request.direct(), &terminal.control)?;
        Run { chain: Some(chain.clone().into()), ..Run::new(direct) }.save(path, &outputs)
    });
    terminal.finish(if arguments.run.json { chain_json(&chain).to_string() } else { readable(&chain) })?;
    saved
}

fn readable(chain: &Chain) -> String {
    let mut shown = Chain { answer: one_line(&chain.answer), ..chain.clone() };
    for step in &mut shown.steps {
        step.question = one_line(&step.question);
        step.answer = one_line(&step.answer);
    }
    let notes: String = chain.notes().iter().map(|note| format!("{note}\n")).collect();
    format!(
        "{}\n\n{notes}{}, {}\n{}",
        shown.text(),
        chain.model,
        counted(chain.cost.passes, "pass"),
        chain.settings.summary()
    )
}
