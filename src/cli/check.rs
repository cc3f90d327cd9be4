//! `leakscope check`

use super::args::RunArguments;
use super::method::LabelsArgument;
use super::question::QuestionArguments;
use super::terminal::{Terminal, one_line, table};
use crate::analysis::{Checked, Choices, DecodingOptions, Settings, Verdict, Word, image_list};
use crate::error::Result;
use crate::report::figures::part_summary;
use crate::report::{checked_json, with_sources};
use crate::service::ReplyToTrace;
use std::process::ExitCode;

const LEAKED_EXIT: u8 = 3;
const UNKNOWN_EXIT: u8 = 4;

#[derive(clap::Args)]
pub struct CheckArguments {
    #[command(flatten)]
    question: QuestionArguments,
    /// The reply to judge [default: the model's own answer]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reply: Option<String>,
    /// The image that each part of the answer is about, from 1 [default: those that the parts name]
    #[arg(long, value_name = "K,K", value_delimiter = ',')]
    part_images: Vec<usize>,
    /// The most tokens in an answer
    #[arg(long, value_name = "N", default_value_t = DecodingOptions::default().max_tokens)]
    max_tokens: usize,
    /// Exit with 3 if a word leaked
    #[arg(long)]
    fail_on_leak: bool,
    /// Exit with 4 if the answer could not be judged in full
    #[arg(long)]
    fail_on_unknown: bool,
    #[command(flatten)]
    labels: LabelsArgument,
    #[command(flatten)]
    run: RunArguments,
}

pub fn run(arguments: &CheckArguments) -> Result<ExitCode> {
    let CheckArguments { reply, max_tokens, fail_on_leak, fail_on_unknown, .. } = arguments;
    let reply = ReplyToTrace::given_or_own(reply.clone(), "--reply")?;
    let choices = Choices { max_tokens: Some(*max_tokens), labels: arguments.labels.labels, ..arguments.run.choices() };
    let mut request = arguments.question.request(choices.resolve(&Settings::default())?)?;
    let terminal = Terminal::new();
    let (mut client, defaults) = arguments.run.open(&terminal)?;
    request.settings = choices.resolve(&defaults)?;
    let checked = client.check(request, reply, &arguments.part_images, &terminal.control)?;
    terminal.print(if arguments.run.json { checked_json(&checked).to_string() } else { readable(&checked) })?;
    Ok(match checked.finding.verdict {
        Verdict::Leaked if *fail_on_leak => LEAKED_EXIT.into(),
        Verdict::Unknown if *fail_on_unknown => UNKNOWN_EXIT.into(),
        Verdict::Unknown if *fail_on_leak => {
            terminal
                .warn("the answer was not judged in full, so this is no all-clear; --fail-on-unknown fails on that");
            ExitCode::SUCCESS
        }
        _ => ExitCode::SUCCESS,
    })
}

fn readable(checked @ Checked { request, model, trace, judgement, alone, finding }: &Checked) -> String {
    let cut = |is_cut: bool| if is_cut { " [cut at --max-tokens]" } else { "" };
    let mut answers =
        vec![vec!["Answer".into(), with_sources(trace, &judgement.words) + cut(judgement.outline.is_cut)]];
    let part = |(number, part)| vec![format!("  part {number}"), part_summary(part)];
    answers.extend((1..).zip(&judgement.parts).map(part));
    if let Some((settings, alone)) = request.alone_settings().zip(alone.as_ref()) {
        let text = format!("{}{}", alone.text().trim(), cut(alone.is_cut));
        let labels = [request.with(settings).answer_label()].into_iter().chain(std::iter::repeat(String::new()));
        answers.extend(labels.zip(text.split('\n')).map(|(label, line)| vec![label, line.into()]));
        answers.extend(request.alone_questions().pop().map(|(_, question)| vec!["  asked as".into(), question]));
    }
    let hint = judgement.asked().is_empty().then(|| "Give --asked K to say which image is meant.".to_owned());
    let closing = format!("{model}, {} detail", request.settings.options.detail);
    let sections = [Some(one_line(&finding.text())), hint, Some(table(&answers, 2)), leaks(checked), Some(closing)];
    sections.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

/// Each leaked word's probability in the passes that decide it.
fn leaks(Checked { trace, judgement, .. }: &Checked) -> Option<String> {
    let row = |word: &Word| {
        let (token, claim) = (word.key_token, judgement.outline.claim_at(word.key_token)?);
        let copy = |images: &[usize]| {
            Some(format!("{:.3} ({})", trace.copy(images, &claim.passage)?.at(token).exp(), image_list(images)))
        };
        let as_given = format!("{:.3}", trace.log_probabilities[token].exp());
        Some(vec![word.text.clone(), as_given, copy(&claim.images)?, copy(&[word.strongest_image])?])
    };
    let mut rows = vec![["leaked word", "as given", "its own image", "the best other"].map(String::from).to_vec()];
    rows.extend(judgement.words.iter().filter(|word| word.is_leaked()).filter_map(row));
    (rows.len() > 1).then(|| {
        format!("Probability with the images as given, and with one image in every place:\n{}", table(&rows, 1))
    })
}
