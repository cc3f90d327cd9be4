//! The JSON of an answer's words and parts. Images count from 1, and tokens from 0.

use crate::analysis::{JudgedPart, Judgement, LEAK_NATS, Passage, Trace, Word};
use crate::figure::widened;
use serde_json::{Value, json};
use std::ops::Range;

pub fn numbers(values: &[f32]) -> Vec<f64> {
    values.iter().copied().map(widened).collect()
}

pub fn numbered(images: &[usize]) -> Vec<usize> {
    images.iter().map(|image| image + 1).collect()
}

pub fn first_and_last(tokens: &Range<usize>) -> [usize; 2] {
    [tokens.start, tokens.end.saturating_sub(1)]
}

pub fn words_json(words: &[Word]) -> Vec<Value> {
    let word = |word: &Word| {
        json!({
            "text": word.text,
            "tokens": first_and_last(&word.tokens),
            "key_token": word.key_token,
            "loss": widened(word.loss_nats),
            "source": word.source().map(|image| image + 1),
            "leaked": word.is_leaked(),
            "leak_nats": word.leak.map(|leak| widened(leak.nats)),
        })
    };
    words.iter().map(word).collect()
}

pub fn parts_json(judgement: &Judgement) -> Vec<Value> {
    let part = |JudgedPart { part, draws_on, is_tested, has_leak }: &JudgedPart| {
        json!({
            "text": part.text,
            "images": numbered(&part.images),
            "tokens": first_and_last(&part.tokens),
            "draws_on": numbered(draws_on),
            "tested": is_tested,
            "leaked": has_leak,
            "corrected": part.is_corrected,
        })
    };
    judgement.parts.iter().map(part).collect()
}

/// Each token in the baseline pass, and in each image's copy pass over the whole reply. A pass that was not needed
/// gives null. `leaked_from` is the best other image of a token that leaked, however small its lead.
pub fn tokens_json(trace: &Trace, asked: &[usize]) -> Vec<Value> {
    let whole = Passage::whole(&trace.reply);
    let token = |(place, (&id, &log_probability)): (usize, (&u32, &f32))| {
        let copy = |copied: &[usize]| Some(trace.copy(copied, &whole)?.at(place));
        let text = trace.vocabulary.text(id);
        let is_leaked =
            text.contains(char::is_alphanumeric) && copy(asked).is_some_and(|own| log_probability - own >= LEAK_NATS);
        let others = (0..trace.images).rev().filter(|image| is_leaked && !asked.contains(image));
        let best = others.filter_map(|image| Some((image, copy(&[image])?))).max_by(|a, b| a.1.total_cmp(&b.1));
        json!({
            "id": id,
            "text": text,
            "log_probability": widened(log_probability),
            "copies": (0..trace.images).map(|image| copy(&[image]).map(widened)).collect::<Value>(),
            "leaked_from": best.map(|(image, _)| image + 1),
        })
    };
    trace.reply.iter().zip(&trace.log_probabilities).enumerate().map(token).collect()
}
