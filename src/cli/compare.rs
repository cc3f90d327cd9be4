//! `leakscope compare`

use super::args::RunArguments;
use super::method::MethodArguments;
use super::question::QuestionArguments;
use super::terminal::{Terminal, table};
use crate::analysis::{Comparison, Part, ReplyStart, Settings, Side, StepTable};
use crate::control::Control;
use crate::error::{Result, misuse};
use crate::report::comparison_json;
use crate::service::{EstimateCost, Host};
use crate::store::Run;
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct CompareArguments {
    #[command(flatten)]
    question: QuestionArguments,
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
    /// With --method vcd, drop tokens under a tenth of the baseline's best probability, as contrast always does
    #[arg(long)]
    cutoff: bool,
    #[command(flatten)]
    method: MethodArguments,
    #[command(flatten)]
    run: RunArguments,
}

pub fn run(arguments: &CompareArguments) -> Result<()> {
    arguments.save.as_deref().map_or(Ok(()), Run::check_destination)?;
    let CompareArguments { max_tokens, cutoff, .. } = *arguments;
    let settings = |defaults| {
        let method = arguments.method.over(Settings { max_tokens, cutoff, ..defaults }, arguments.target)?;
        if cutoff && !method.effective().cutoff {
            misuse!("--cutoff goes with --method vcd; a recipe sets its own");
        }
        Ok(arguments.run.settings(method))
    };
    let mut request = arguments.question.request(settings(Settings::default())?)?;
    request.start = ReplyStart { tokens: arguments.reply_tokens.clone(), text: arguments.reply_start.clone() };
    let terminal = Terminal::new();
    let (mut host, defaults) = arguments.run.open(&terminal)?;
    request.settings = settings(defaults)?;
    // What cannot run is refused before the weights are loaded.
    host.ask(&EstimateCost(request.clone()), &terminal.control)?;
    let comparison = host.ask(&request, &terminal.control)?;
    let top = arguments.top.get();
    let is_json = arguments.run.json;
    // The answers wait for neither their sources nor the file, which is written even if they cannot be printed.
    let printed = terminal.print(if is_json {
        comparison_json(&comparison, top).to_string()
    } else {
        readable(&comparison, top)
    });
    if is_json && arguments.save.is_none() {
        return printed;
    }
    let mut run = Run { asked: arguments.question.asked(), ..Run::new(comparison) };
    let traced = add_sources(&mut run, &mut host, &terminal.control);
    let saved = arguments.save.as_ref().map_or(Ok(()), |path| run.save(path));
    if let Some(finding) = run.finding().filter(|_| !is_json) {
        terminal.finish(format!("\n{}", finding.sentence))?;
    }
    printed.and(saved).and(traced)
}

/// Of each answer that lacks them.
pub fn add_sources(run: &mut Run, host: &mut Host, control: &Control) -> Result<()> {
    for side in Side::BOTH {
        if run.words(side).is_none() {
            run.traces.push(host.ask(&run.comparison.trace_request(side, Part::Sources), control)?.into());
        }
    }
    Ok(())
}

fn readable(comparison: &Comparison, top: usize) -> String {
    let settings = comparison.settings();
    let vocabulary = &comparison.vocabulary;
    let answer = |side: Side| {
        let tokens = &comparison.answer(side);
        let ending = if tokens.last().is_some_and(|last| vocabulary.stop.contains(last)) {
            ""
        } else {
            " [cut at --max-tokens]"
        };
        vec![comparison.label(side), format!("{}{ending}", vocabulary.decode(tokens).trim())]
    };
    let answers = table(&Side::BOTH.map(answer), 2);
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
    let credit = settings.credit();
    let seconds = comparison.seconds;
    format!(
        "{answers}\n\n{heading}; probability (logit) in each pass:\n{}\n\n{model}, {seconds:.1} s\n{summary}\n{credit}",
        table(&rows, 1)
    )
}
