//! `leakscope compare`

use super::args::{MethodArgument, RunArguments, SystemArgument};
use super::terminal::{Terminal, table};
use crate::analysis::{Comparison, Exchange, ReplyStart, Request, Settings, StepTable};
use crate::error::{Result, fail, misuse};
use crate::method::Parameter;
use crate::picture::{MAX_PICTURES, Picture, expand_folders};
use crate::report::comparison_json;
use crate::service::EstimateCost;
use crate::store::Run;
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct CompareArguments {
    /// Images or folders of images, in prompt order
    #[arg(required = true, value_name = "IMAGE")]
    images: Vec<PathBuf>,
    /// The question; {1}, {2} place images inside it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: String,
    #[command(flatten)]
    system: SystemArgument,
    /// An earlier question and its answer; repeat it for more. Images go in the first question unless placed
    #[arg(long, num_args = 2, value_names = ["QUESTION", "ANSWER"], allow_hyphen_values = true)]
    turn: Vec<String>,
    /// Decode targeted at this image, from 1: a control, not FOCUS
    #[arg(long, value_name = "K")]
    target: Option<usize>,
    #[arg(long, value_name = "N", default_value_t = Settings::default().max_tokens)]
    max_tokens: usize,
    /// Candidates for each step
    #[arg(long, value_name = "N", default_value = "5")]
    top: NonZeroUsize,
    /// Also write a run file
    #[arg(long, value_name = "RUN_FILE")]
    save: Option<PathBuf>,
    /// Make both answers start with this text
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    reply_start: String,
    /// Make both answers start with these token ids, before any --reply-start
    #[arg(long, value_name = "ID,ID", value_delimiter = ',')]
    reply_tokens: Vec<u32>,
    /// With --method vcd, drop tokens under a tenth of the baseline's best probability
    #[arg(long)]
    cutoff: bool,
    #[command(flatten)]
    method: MethodArgument,
    #[command(flatten)]
    run: RunArguments,
}

/// Reads every file, so that all bad ones are named at once.
pub fn open_pictures(paths: &[PathBuf]) -> Result<Vec<Picture>> {
    let paths = expand_folders(paths)?;
    if paths.len() > MAX_PICTURES {
        fail!("{} images are over the limit of {MAX_PICTURES}; give fewer", paths.len());
    }
    let mut problems = Vec::new();
    let pictures = paths
        .iter()
        .filter_map(|path| Picture::open(path).map_err(|error| problems.push(error.to_string())).ok())
        .collect();
    if !problems.is_empty() {
        fail!("{}", problems.join("\nerror: "));
    }
    Ok(pictures)
}

pub fn run(arguments: &CompareArguments) -> Result<()> {
    arguments.save.as_deref().map_or(Ok(()), Run::check_destination)?;
    let CompareArguments { max_tokens, cutoff, .. } = *arguments;
    if cutoff && !arguments.method.method.is_some_and(|method| method.takes(Parameter::Cutoff)) {
        misuse!("--cutoff goes with --method vcd");
    }
    let settings = |defaults| {
        arguments.method.over(arguments.run.settings(Settings { max_tokens, cutoff, ..defaults }), arguments.target)
    };
    let turn = |[question, answer]: &[String; 2]| Exchange { question: question.clone(), answer: answer.clone() };
    let mut request = Request {
        settings: settings(Settings::default())?,
        pictures: open_pictures(&arguments.images)?,
        system: arguments.system.system.clone(),
        turns: arguments.turn.as_chunks().0.iter().map(turn).collect(),
        prompt: arguments.prompt.clone(),
        start: ReplyStart { tokens: arguments.reply_tokens.clone(), text: arguments.reply_start.clone() },
    };
    request.check()?;
    let terminal = Terminal::new();
    let (mut host, defaults) = arguments.run.open(&terminal)?;
    request.settings = settings(defaults)?;
    // What cannot run is refused before the weights are loaded.
    host.ask(&EstimateCost(request.clone()), &terminal.control)?;
    let comparison = host.ask(&request, &terminal.control)?;
    // The result is printed even if it cannot be saved.
    let saved = arguments.save.as_ref().map_or(Ok(()), |path| Run::new(comparison.clone()).save(path));
    let top = arguments.top.get();
    terminal.finish(if arguments.run.json {
        comparison_json(&comparison, top).to_string()
    } else {
        readable(&comparison, top)
    })?;
    saved
}

fn readable(comparison: &Comparison, top: usize) -> String {
    let settings = comparison.settings();
    let vocabulary = &comparison.vocabulary;
    let answer = |name: &str, tokens: &[u32]| {
        let ending = if tokens.last().is_some_and(|last| vocabulary.stop.contains(last)) {
            ""
        } else {
            " [cut at --max-tokens]"
        };
        vec![name.to_owned(), format!("{}{ending}", vocabulary.decode(tokens).trim())]
    };
    let answers =
        table(&[answer("Baseline", &comparison.baseline), answer(settings.method.label(), &comparison.tokens())], 2);
    let (step, heading) = match comparison.first_difference() {
        Some(step) => (step, format!("The answers part at step {}", step + 1)),
        None => (0, "The answers are the same. At step 1".into()),
    };
    let distribution = StepTable::new(comparison, step, settings.alpha, false, top);
    let mut rows =
        vec![["token".into()].into_iter().chain(distribution.columns.iter().map(|column| column.label())).collect()];
    for (row, &token) in distribution.tokens.iter().enumerate() {
        let cells = distribution
            .columns
            .iter()
            .map(|column| format!("{:.3} ({:.2})", column.probabilities[row], column.logits[row]));
        rows.push([vocabulary.label(token)].into_iter().chain(cells).collect());
    }
    let model = &comparison.model;
    let summary = settings.summary();
    let seconds = comparison.seconds;
    format!(
        "{answers}\n\n{heading}; probability (logit) in each pass:\n{}\n\n{model}, {seconds:.1} s\n{summary}",
        table(&rows, 1)
    )
}
