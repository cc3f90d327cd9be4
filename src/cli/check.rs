//! `leakscope check`

use super::args::{ForceArgument, RunArguments};
use super::checked::readable;
use super::endpoint::EndpointArguments;
use super::figures::as_text;
use super::method::LabelsArgument;
use super::question::QuestionArguments;
use super::terminal::Terminal;
use crate::analysis::{Choices, DecodingOptions, Defaults, Request, Settings, Verdict};
use crate::chat::{Endpoint, EndpointSpec, Fix, OpenedRequest, Origin, SERVER_TOKENS};
use crate::error::{Result, misuse};
use crate::model::Detail;
use crate::report::figures::{fix_figure, server_figure};
use crate::report::{checked_json, fix_json, server_json};
use crate::service::ReplyToTrace;
use crate::system::extension;
use serde_json::{Value, json};
use std::path::PathBuf;
use std::process::ExitCode;

const LEAKED_EXIT: u8 = 3;
const UNKNOWN_EXIT: u8 = 4;

#[derive(clap::Args)]
#[command(mut_arg("prompt", |flag| flag.required(false)))]
#[command(mut_arg("images", |images| images.value_name("IMAGE|REQUEST.json").help(
    "Images or folders of images in prompt order, or one chat request in OpenAI's, Ollama's or transformers' form"
)))]
pub struct CheckArguments {
    #[command(flatten)]
    question: QuestionArguments,
    /// The reply to judge [default: the model's own answer]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reply: Option<String>,
    /// The image that each part of the answer is about, from 1 [default: those that the parts name]
    #[arg(long, value_name = "K,K", value_delimiter = ',')]
    part_images: Vec<usize>,
    #[arg(long, value_name = "N", help = format!(
        "The most tokens in an answer [default: the request's own, or else {}, and {SERVER_TOKENS} on a server]",
        DecodingOptions::default().max_tokens
    ))]
    max_tokens: Option<usize>,
    /// Try the remedies, and write the best one that any server can run to this file, as request JSON
    #[arg(long, value_name = "FILE")]
    fix: Option<PathBuf>,
    #[command(flatten)]
    force: ForceArgument,
    /// Fetch the images that the request gives as web addresses
    #[arg(long)]
    fetch_images: bool,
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
    #[command(flatten)]
    endpoint: EndpointArguments,
}

/// A check's result in both its forms.
struct Found {
    verdict: Verdict,
    json: Value,
    text: String,
    fix: Option<Fix>,
}

impl CheckArguments {
    fn question(&self) -> Result<OpenedRequest> {
        let typed = || -> Result<_> {
            let request = self.question.request(Settings::default())?;
            Ok(OpenedRequest { request, reply: None, max_tokens: None, origin: Origin::default(), notes: Vec::new() })
        };
        let opened = self.question.chat_request(self.fetch_images)?.map_or_else(typed, Ok)?;
        Ok(OpenedRequest { reply: self.reply.clone().or(opened.reply), ..opened })
    }

    fn request(&self, opened: &OpenedRequest, defaults: &Defaults) -> Result<Request> {
        let max_tokens = self.max_tokens.or(opened.max_tokens);
        let choices = Choices { max_tokens, labels: self.labels.labels, ..self.run.choices() };
        Ok(opened.request.with(choices.resolve(defaults)?))
    }

    fn here(&self, opened: &OpenedRequest, terminal: &Terminal) -> Result<Found> {
        let reply = ReplyToTrace::given_or_own(opened.reply.clone(), "--reply")?;
        let (mut client, defaults) = self.run.open(terminal)?;
        let checked = client.check(self.request(opened, &defaults)?, reply, &self.part_images, &terminal.control)?;
        let fix =
            self.fix.as_ref().map(|_| client.fix(&checked, opened.origin.clone(), &terminal.control)).transpose()?;
        Ok(Found { verdict: checked.finding.verdict, json: checked_json(&checked), text: readable(&checked), fix })
    }

    fn on_server(&self, spec: &EndpointSpec, opened: &OpenedRequest, terminal: &Terminal) -> Result<Found> {
        let control = &terminal.control;
        if !self.part_images.is_empty() {
            misuse!("--part-images needs a model here; leave out --endpoint, and give the server's answer as --reply");
        }
        if self.endpoint.same_as.is_some() && opened.reply.is_some() {
            misuse!("--same-as compares the server's own answer with the model's; leave out the reply");
        }
        let request = self.request(opened, &Settings::default().with_length(SERVER_TOKENS).into())?;
        let own = self.endpoint.same_as.as_ref().map(|model| self.run.open_named(model, terminal)).transpose()?;
        let endpoint = Endpoint::connect(spec, control)?;
        let checked = endpoint.check(&request, opened.reply.as_deref(), control)?;
        let mut json = server_json(&checked);
        let mut fault = None;
        if let Some((mut client, defaults)) = own {
            let details = self
                .run
                .choices()
                .detail
                .map_or(vec![defaults.settings.options.detail, Detail::Low, Detail::Native], |own| vec![own]);
            let (here, found) = client.find_fault(&checked, &details, control)?;
            (json["fault"], json["here"]) = (json!(found), checked_json(&here));
            fault = Some(found);
        }
        let fix = self.fix.as_ref().map(|_| endpoint.fix(&checked, opened.origin.clone(), control)).transpose()?;
        let hint =
            if checked.judgement.asked().is_empty() { "\n\nGive --asked K to say which image is meant." } else { "" };
        Ok(Found {
            verdict: checked.finding.verdict,
            json,
            text: as_text(&server_figure(&checked, fault.as_ref())) + hint,
            fix,
        })
    }
}

pub fn run(arguments: &CheckArguments) -> Result<ExitCode> {
    let CheckArguments { fail_on_leak, fail_on_unknown, .. } = arguments;
    ReplyToTrace::given_or_own(arguments.reply.clone(), "--reply")?;
    let spec = arguments.endpoint.spec(&arguments.run)?;
    let opened = arguments.question()?;
    arguments.request(&opened, &Defaults::default())?;
    let outputs = arguments.force.outputs(&opened.request.pictures).sparing(&arguments.question.images);
    outputs.check_all(&arguments.fix)?;
    let terminal = Terminal::new();
    opened.notes.iter().for_each(|note| terminal.warn(note));
    let Found { verdict, mut json, mut text, fix } = match spec {
        Some(spec) => arguments.on_server(&spec, &opened, &terminal)?,
        None => arguments.here(&opened, &terminal)?,
    };
    if let Some((fix, path)) = fix.zip(arguments.fix.as_ref()) {
        let file = fix.file(extension(path) == "jsonl")?;
        file.as_ref().map_or(Ok(()), |file| outputs.write(path, file.as_bytes()))?;
        json["fix"] = fix_json(&fix);
        json["fix"]["written"] = file.is_some().into();
        let outcome = if file.is_some() { "Wrote" } else { "Did not write" };
        text += &format!("\n\n{}\n\n{outcome} {}.", as_text(&fix_figure(&fix)), path.display());
    }
    terminal.print(if arguments.run.json { json.to_string() } else { text })?;
    Ok(match verdict {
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
