//! The JSON of `trace`. Fields may be added, never renamed or removed. Images count from 1, and tokens and layers from 0.

use crate::analysis::{Knockout, Lens, LensLayer, Reader, Regions, Standing, Trace, Word};
use crate::figure::widened;
use serde_json::{Value, json};
use std::num::NonZeroUsize;
use strum::VariantArray;

pub fn numbers(values: &[f32]) -> Vec<f64> {
    values.iter().copied().map(widened).collect()
}

fn knockout_json(knockout: &Knockout) -> Value {
    let layers = [knockout.layers.start, knockout.layers.end.saturating_sub(1)];
    json!({"image": knockout.image + 1, "into": knockout.reader, "layers": layers})
}

/// For each image: every reader in all layers, and then the reply in each band.
fn main_knockouts(trace: &Trace, band: NonZeroUsize) -> Vec<Knockout> {
    let of_image = |image: usize| {
        let whole = Reader::VARIANTS.iter().map(move |&reader| trace.in_all_layers(image, reader));
        whole.chain(trace.in_bands(image, Reader::Reply, band))
    };
    (0..trace.images).flat_map(of_image).collect()
}

pub fn numbered(images: &[usize]) -> Vec<usize> {
    images.iter().map(|image| image + 1).collect()
}

/// The JSON of what `trace` has, which in a run file may be only a part.
pub fn trace_json(trace: &Trace, asked: &[usize], band: NonZeroUsize) -> Value {
    let named = |token: u32| json!({"id": token, "text": trace.vocabulary.text(token)});
    let token = |(&id, &log_probability): (&u32, &f32)| json!({"id": id, "text": trace.vocabulary.text(id), "log_probability": widened(log_probability)});
    let effect = |knockout: &Knockout| {
        let mut fields = knockout_json(knockout);
        fields["change"] = numbers(trace.change(knockout)?).into();
        Some(fields)
    };
    let word = |word: &Word| {
        json!({
            "text": word.text,
            "tokens": [word.tokens.start, word.tokens.end - 1],
            "key_token": word.key_token,
            "loss": widened(word.loss_nats),
            "source": word.source().map(|image| image + 1),
            "leaked": word.is_leaked(asked),
        })
    };
    let standing =
        |standing: Standing| json!({"rank": standing.rank, "log_probability": widened(standing.log_probability)});
    let layer = |layer: &LensLayer| json!({"token": standing(layer.token), "rival": standing(layer.rival), "best": named(layer.best)});
    let lens = |lens: &Lens| json!({"token": lens.step, "rival": named(lens.rival), "layers": lens.layers.iter().map(layer).collect::<Value>()});
    let regions = |Regions { image, blocks }: &Regions| {
        let blocks =
            blocks.iter().map(|block| json!({"region": numbers(&block.region), "change": numbers(&block.change), "alone": numbers(&block.alone)}));
        json!({"image": image + 1, "blocks": blocks.collect::<Value>()})
    };
    let cut_replies = trace.cut_replies.iter().map(|(cut, tokens)| {
        json!({"knockout": knockout_json(&cut.knockout), "text": trace.vocabulary.decode(tokens), "token_ids": tokens})
    });
    let main = main_knockouts(trace, band);
    let others = trace.knockouts.iter().map(|effect| &effect.knockout).filter(|knockout| !main.contains(knockout));
    json!({
        "prompt_ids": trace.prompt_ids,
        "tokens": trace.reply.iter().zip(&trace.log_probabilities).map(token).collect::<Value>(),
        "knockouts": main.iter().filter_map(effect).collect::<Value>(),
        "more_knockouts": others.filter_map(effect).collect::<Value>(),
        "reply": trace.vocabulary.decode(&trace.reply),
        "asked": numbered(asked),
        "words": trace.words().iter().map(word).collect::<Value>(),
        "lens": trace.lenses.iter().map(lens).collect::<Value>(),
        "regions": trace.regions.iter().map(regions).collect::<Value>(),
        "cut_replies": cut_replies.collect::<Value>(),
    })
}
