//! The JSON of `check` for a server, and of a fix. Fields may be added, never renamed or removed.

use super::verdict_json::{first_and_last, numbered, parts_json};
use crate::analysis::Word;
use crate::chat::{Evidence, Fix, Reply, ServerCheck, Tried};
use crate::figure::widened;
use serde_json::{Value, json};

pub fn server_json(checked: &ServerCheck) -> Value {
    let ServerCheck { request, model, answer, evidence, judgement, copies, alone, finding } = checked;
    let word = |word: &Word| {
        let nats = word.leak.filter(|_| *evidence == Evidence::LogProbabilities).map(|leak| widened(leak.nats));
        let source = word.source().map(|image| image + 1);
        json!({"text": word.text, "tokens": first_and_last(&word.tokens), "source": source, "leaked": word.is_leaked(), "leak_nats": nats})
    };
    let sent = |images: &[usize], reply: &Reply| json!({"images": numbered(images), "answer": reply.text, "is_cut": reply.is_cut, "prompt_tokens": reply.prompt_tokens});
    let options = request.settings.options;
    json!({
        "answer": answer.text,
        "is_cut": answer.is_cut,
        "asked": numbered(judgement.asked()),
        "finding": finding,
        "evidence": evidence,
        "parts": parts_json(judgement),
        "skipped": numbered(&judgement.skipped()),
        "repeated": numbered(&judgement.repeated()),
        "words": judgement.words.iter().map(word).collect::<Value>(),
        "alone": checked.alone_answer().map(|reply| reply.text),
        "alone_requests": alone.iter().map(|(images, reply)| sent(images, reply)).collect::<Value>(),
        "copies": copies.iter().map(|(images, reply)| sent(images, reply)).collect::<Value>(),
        "prompt_ids": null,
        "prompt_tokens": answer.prompt_tokens,
        "prompt": request.prompt,
        "settings": {
            "model": model.name, "device": model.device, "labels": request.settings.spec.labels,
            "seed": options.seed, "temperature": options.temperature, "max_tokens": options.max_tokens,
        },
    })
}

pub fn fix_json(fix: &Fix) -> Value {
    let name = |tried: &Tried| match (tried.settings.spec.method.to_string(), tried.settings.spec.labels) {
        (method, true) if method == "baseline" => "labels".into(),
        (method, true) => method + "+labels",
        (method, false) => method,
    };
    let remedy = |tried: &Tried| {
        json!({
            "name": name(tried),
            "answer": tried.outcome.as_ref().ok().map(|own| &own.answer),
            "error": tried.outcome.as_ref().err(),
            "verdict": tried.verdict(),
            "same_as_alone": fix.agreement(tried),
            "works": fix.works(tried),
            "runs_on_any_server": tried.runs_on_any_server(),
        })
    };
    json!({"sentence": fix.sentence(), "best": fix.best().map(name), "remedies": fix.tried.iter().map(remedy).collect::<Value>()})
}
