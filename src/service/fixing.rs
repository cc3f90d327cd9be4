//! With a model of our own: the remedies for one question, and whose fault a server's leak is.

use super::client::Client;
use super::composed::ReplyToTrace;
use super::queries::{EstimateCost, Load, TracedAnswer};
use crate::analysis::{Checked, MethodAnswer, Request, Verdict};
use crate::chat::{Fault, Fix, Origin, Outcome, Sending, ServerCheck, TokenCounts, Tried, remedies};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::method::{Method, Pass, Sent};
use crate::model::Detail;

impl Outcome {
    /// `answer` is that of the method of `request`.
    pub fn of(request: &Request, answer: &MethodAnswer) -> Self {
        let verdict = request.judge(&answer.trace).map_or(Verdict::Unknown, |own| own.verdict());
        Self { answer: answer.text().trim().into(), is_cut: answer.is_cut, verdict }
    }
}

fn verdict_in_words(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Leaked => "leaked",
        Verdict::NotLeaked => "did not leak",
        Verdict::Unknown => "was not judged in full",
    }
}

impl Client {
    pub fn fix(
        &mut self,
        Checked { request, finding, .. }: &Checked,
        origin: Origin,
        control: &Control,
    ) -> Result<Fix> {
        let defaults = self.ask(&Load, control)?.defaults;
        let starts = Vec::from_iter(Method::built_in().map(|method| defaults.start_of(method)));
        let all = if finding.verdict == Verdict::NotLeaked { Vec::new() } else { remedies(request, &starts) };
        let mut tried = Vec::new();
        for settings in &all {
            let own = request.with(settings.clone());
            let outcome = match self
                .ask(&TracedAnswer(own.clone()), &control.for_part("Trying the remedies", tried.len(), all.len()))
            {
                Ok(answer) => Ok(Outcome::of(&own, &answer)),
                Err(end @ (Error::Cancelled | Error::Disconnected(_))) => return Err(end),
                Err(cause) => Err(cause.to_string()),
            };
            tried.push(Tried { settings: settings.clone(), outcome });
        }
        Ok(Fix { request: request.clone(), verdict: finding.verdict, tried, origin })
    }

    /// The tokens of the question, and of its first request for an image alone.
    fn count_tokens(&mut self, request: &Request, sent_alone: &[usize], control: &Control) -> Result<TokenCounts> {
        let alone = Sending::of_pass(request, &Pass::alone(sent_alone, Sent::Only))?.request(request);
        let mut count =
            |request: &Request| self.ask(&EstimateCost(request.clone()), control).map(|own| own.prompt_tokens);
        Ok(TokenCounts { together: count(request)?, alone: count(&alone)? })
    }

    /// Asks this model what the server was asked. Of `details`, it takes the first that reads an image as the server does.
    pub fn find_fault(
        &mut self,
        server: &ServerCheck,
        details: &[Detail],
        control: &Control,
    ) -> Result<(Checked, Fault)> {
        let at = |detail: Detail| {
            let mut request = server.request.clone();
            request.settings.options.detail = detail;
            request
        };
        let mut request = at(details[0]);
        let mut lacks_images = None;
        let mut tokens = "The prompt's tokens could not be compared.".to_owned();
        if let Some((sent, reply)) = server.alone.first()
            && let Some((together, alone)) = server.answer.prompt_tokens.zip(reply.prompt_tokens)
        {
            let counted = TokenCounts { together, alone };
            tokens = format!(
                "The server gives an image another number of tokens than this model does ({alone} for the request alone), so it reads it at another resolution."
            );
            for &detail in details {
                let Some(here) =
                    self.count_tokens(&at(detail), sent, control).ok().filter(|&here| counted.reads_like(here))
                else {
                    continue;
                };
                let is_short = counted.lacks_an_image(here, request.pictures.len() - sent.len());
                let meaning = if is_short { "so it drops or fuses images" } else { "so every image arrived" };
                tokens = format!(
                    "The server counted {together} tokens in the prompt and the model here {}, {meaning}.",
                    here.together
                );
                (request, lacks_images) = (at(detail), Some(is_short));
                break;
            }
        }
        let here = self.check(request, ReplyToTrace::Baseline, &[], control)?;
        let (own, theirs) = (here.finding.verdict, server.finding.verdict);
        let mut evidence = vec![
            format!(
                "The server's answer {}. Here the model answers “{}”, which {}.",
                verdict_in_words(theirs),
                here.trace.vocabulary.decode(&here.trace.reply).trim(),
                verdict_in_words(own)
            ),
            tokens,
        ];
        let server_adds = match (lacks_images, theirs, own) {
            (Some(true), ..) => Some(true),
            (_, Verdict::Leaked, Verdict::NotLeaked) => {
                evidence.push("But rounding can turn one answer, so confirm it with an audit.".into());
                Some(true)
            }
            (_, Verdict::NotLeaked, _) | (Some(false), Verdict::Leaked, Verdict::Leaked) => Some(false),
            _ => None,
        };
        let model_leaks = (own != Verdict::Unknown).then_some(own == Verdict::Leaked);
        Ok((here, Fault::of(model_leaks, server_adds, &evidence)))
    }
}
