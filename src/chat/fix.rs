//! The remedies that were tried on one question, and the best one that any server can run.

use super::endpoint::Endpoint;
use super::opened::Origin;
use super::sending::{Sending, needs_no_weights};
use super::server_check::ServerCheck;
use crate::analysis::{Agreement, Request, Settings, Verdict, image_list};
use crate::control::Control;
use crate::dataset::Dialect;
use crate::error::{Error, Result};
use crate::method::{Method, MethodSpec, Parameter};
use serde_json::Value;

#[derive(Debug, Clone)]
pub struct Outcome {
    pub answer: String,
    pub is_cut: bool,
    pub verdict: Verdict,
}

#[derive(Debug, Clone)]
pub struct Tried {
    pub settings: Settings,
    /// Or why it gave no answer.
    pub outcome: Result<Outcome, String>,
}

#[derive(Debug, Clone)]
pub struct Fix {
    pub request: Request,
    /// The verdict on the question as it was asked.
    pub verdict: Verdict,
    pub tried: Vec<Tried>,
    pub origin: Origin,
}

/// The settings of each remedy that fits `request`, with those that need no weights first.
/// A method has the values of its first namesake in `starts`.
pub fn remedies(request: &Request, starts: &[MethodSpec]) -> Vec<Settings> {
    let of = |spec: MethodSpec| request.settings.with_spec(spec);
    let labels = (!request.settings.spec.labels).then(|| of(MethodSpec::of(Method::Baseline).with_labels(true)));
    let is_decoding =
        |method: &Method| ![Method::Baseline, Method::Alone].contains(method) && !method.takes(Parameter::Target);
    let decoding = Method::built_in().filter(is_decoding).map(|method| {
        // Order contrast is meant to go with labels.
        let spec = request.settings.spec.switched_to(method).with_labels(method == Method::Contrast);
        of(starts.iter().find(|own| own.identity() == spec.identity()).unwrap_or(&spec).effective())
    });
    let all = labels.into_iter().chain(request.alone_settings()).chain(decoding);
    all.filter(|settings| request.with(settings.clone()).plan().is_ok()).collect()
}

impl Tried {
    pub fn runs_on_any_server(&self) -> bool {
        needs_no_weights(&self.settings.spec).is_ok()
    }

    fn is_alone(&self) -> bool {
        self.settings.spec.method == Method::Alone
    }

    /// No word can come from an image that was not sent.
    pub fn verdict(&self) -> Option<Verdict> {
        let outcome = self.outcome.as_ref().ok()?;
        let has_words = outcome.answer.contains(char::is_alphanumeric);
        Some(if self.is_alone() && has_words { Verdict::NotLeaked } else { outcome.verdict })
    }
}

impl Fix {
    pub fn name(&self, tried: &Tried) -> String {
        match tried.settings.spec.method {
            Method::Baseline => "Labels".into(),
            _ => self.request.with(tried.settings.clone()).answer_label(),
        }
    }

    /// `None` if either it or the image alone gave no answer.
    pub fn agreement(&self, tried: &Tried) -> Option<Agreement> {
        let alone = self.tried.iter().find(|own| own.is_alone())?.outcome.as_ref().ok()?;
        Some(Agreement::of(&tried.outcome.as_ref().ok()?.answer, &alone.answer, &self.request.prompt))
    }

    pub fn works(&self, tried: &Tried) -> bool {
        tried.verdict() == Some(Verdict::NotLeaked) && self.agreement(tried) == Some(Agreement::Whole)
    }

    /// Labels keep the question in one request. But not every model of Ollama's can have text between its images.
    pub fn best(&self) -> Option<&Tried> {
        let prefers_alone = matches!(self.origin.form.dialect, Dialect::Ollama | Dialect::OllamaGenerate);
        let working = self.tried.iter().filter(|own| own.runs_on_any_server() && self.works(own));
        working.min_by_key(|own| own.is_alone() != prefers_alone).filter(|_| self.verdict != Verdict::NotLeaked)
    }

    /// Why a remedy does not work.
    fn shortfall(&self, tried: &Tried) -> &'static str {
        match (tried.verdict(), self.agreement(tried)) {
            (None, _) => "gave no answer",
            (Some(Verdict::Leaked), _) => "did not stop the leak",
            (Some(Verdict::Unknown), _) => "could not be cleared",
            (_, Some(Agreement::Part)) => "stopped the leak too, but gave only part of the answer alone",
            _ => "stopped the leak, but gave another answer",
        }
    }

    pub fn sentence(&self) -> String {
        let asked = self.request.asked();
        let Some(best) = self.best() else {
            return match () {
                () if self.verdict == Verdict::NotLeaked => "No word leaked, so there is nothing to fix.",
                () if asked.images.is_empty() => "No remedy can be shown to work until you say which image is meant.",
                () if self.request.alone_settings().is_none() => {
                    "No remedy can be shown to work: the question needs all its images at once, so it has no answer alone."
                }
                () => "No remedy that a server can run stopped the leak and kept the answer that the image gives alone.",
            }
            .into();
        };
        let advice = match () {
            () if !best.is_alone() => "Name each image where it stands".into(),
            () if asked.is_each => "Send one request for each image".into(),
            () => format!("Send only {}", image_list(&asked.images)),
        };
        let failed = self.tried.iter().filter(|own| own.runs_on_any_server() && !self.works(own));
        let rest: String = failed.map(|own| format!(" {} {}.", self.name(own), self.shortfall(own))).collect();
        let reason = match best.is_alone() {
            true => "no word can then come from another image",
            false => "on this question that stopped the leak, and kept the answer that the image gives alone",
        };
        format!("{advice}: {reason}.{rest}")
    }

    /// The requests of the best remedy. Empty if there is none.
    pub fn sendings(&self) -> Result<Vec<Sending>> {
        self.best().map_or(Ok(Vec::new()), |best| Sending::all_of(&self.request.with(best.settings.clone())))
    }

    /// The text of a file with those requests. Several are a list, unless they go `in_lines`.
    pub fn file(&self, in_lines: bool) -> Result<Option<String>> {
        let requests: Vec<Value> = self.sendings()?.iter().map(|own| self.origin.write(own)).collect::<Result<_>>()?;
        Ok(match &requests[..] {
            [] => None,
            all if in_lines => Some(all.iter().map(|request| format!("{request}\n")).collect()),
            [only] => Some(format!("{only:#}\n")),
            _ => Some(format!("{:#}\n", Value::from(requests))),
        })
    }
}

impl Endpoint {
    /// Tries the remedies that need no weights.
    pub fn fix(&self, checked: &ServerCheck, origin: Origin, control: &Control) -> Result<Fix> {
        let ServerCheck { request, finding, .. } = checked;
        let mut tried = Vec::new();
        for settings in remedies(request, &[]).into_iter().filter(|_| finding.verdict != Verdict::NotLeaked) {
            let answered = match (settings.spec.method, checked.alone_answer()) {
                (Method::Alone, Some(alone)) => Ok((alone, Verdict::Unknown)),
                (Method::Baseline, _) => {
                    control.report("Trying labels", 0, 1);
                    let labelled = self.check(&request.with(settings.clone()), None, control);
                    labelled.map(|own| (own.answer, own.finding.verdict))
                }
                _ => continue,
            };
            let outcome = match answered {
                Ok((reply, verdict)) => Ok(Outcome { answer: reply.text, is_cut: reply.is_cut, verdict }),
                Err(Error::Failed(cause)) => Err(cause),
                Err(other) => return Err(other),
            };
            tried.push(Tried { settings, outcome });
        }
        Ok(Fix { request: request.clone(), verdict: finding.verdict, tried, origin })
    }
}
