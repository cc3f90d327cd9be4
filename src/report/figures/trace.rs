//! A traced word: where it comes from, when it appears, and which part of its image carries it.

use crate::analysis::{Comparison, CutReply, Lens, LensLayer, SOURCE_NATS, Side, Standing, Trace, Word, source_name};
use crate::figure::{
    Axes, Axis, Block, Explained, Gallery, GalleryItem, HEAT_SIDE, NEUTRAL_COLOUR, Notation, Paragraph, Photo, Plot,
    Series, Stack, Stroke, Style, image_colour, widened,
};
use crate::glossary::Term;
use crate::picture::Picture;
use emath::{Rangef, pos2};

pub fn trace_heading(comparison: &Comparison, side: Side, trace: &Trace, word: &Word) -> Explained {
    word_heading(&format!("the answer of {}", comparison.settings_of(side).spec.phrase()), trace, word)
}

pub fn word_heading(reply: &str, trace: &Trace, word: &Word) -> Explained {
    let origin = match word.source() {
        source if word.is_leaked() => format!("leaked from {}", source_name(source)),
        Some(image) => format!("comes from image {}", image + 1),
        None if word.has_letters() => {
            format!("has no source: no image's cut from the reply costs it {SOURCE_NATS} nats")
        }
        None => "is no word, and so has no source".into(),
    };
    let heading = format!("“{}” in {reply} {origin}", word.text);
    let token = trace.vocabulary.label(trace.reply[word.key_token]);
    let probability = trace.log_probabilities[word.key_token].exp();
    Paragraph(heading, Style::HEADING)
        .with_help(format!("Traced at the token {token}, of probability {probability:.2} in the baseline pass."))
}

pub fn cut_reply_chart(comparison: &Comparison, trace: &Trace, cut: &CutReply) -> Stack {
    let tokens = trace.cut_reply(cut).unwrap_or_default();
    let text = trace.vocabulary.decode(tokens);
    let outcome = if tokens == comparison.baseline { "is unchanged" } else { "becomes" };
    Stack::of(Paragraph::plain(format!("With {}, the baseline's answer {outcome}:", cut.knockout)))
        .and(Paragraph::bold(if text.trim().is_empty() { "(no words)" } else { text.trim() }))
}

/// The token's line has the colour of `image`.
pub fn lens_chart(trace: &Trace, lens: &Lens, image: usize) -> Stack {
    let layers = &lens.layers;
    let [token, rival] = [trace.reply[lens.step], lens.rival].map(|id| trace.vocabulary.label(id));
    let summary = match layers.iter().rposition(|layer| layer.token.rank > 1) {
        Some(last) if last + 1 == layers.len() => format!("It ends at rank {}.", layers[last].token.rank),
        behind => format!("It leads from layer {} on.", behind.map_or(0, |layer| layer + 1)),
    };
    let hint = |(index, layer): (usize, &LensLayer)| {
        let [own, other] = [layer.token, layer.rival]
            .map(|standing| format!("rank {}, probability {:.3}", standing.rank, standing.log_probability.exp()));
        format!(
            "After layer {index}\n{token}: {own}\n{rival}: {other}\nThe best is {}",
            trace.vocabulary.label(layer.best)
        )
    };
    let hints = Vec::from_iter(layers.iter().enumerate().map(|own| (own.0 as f32, hint(own))));
    let dashed = Stroke { is_dashed: true, ..Stroke::new(1.5, NEUTRAL_COLOUR) };
    let plot = |what: &str, (up_name, up): (&str, Axis), across_name: &str, height_of: fn(Standing) -> f32| {
        let line = |of: fn(&LensLayer) -> Standing, stroke| {
            let points = layers.iter().enumerate().map(|(index, layer)| pos2(index as f32, height_of(of(layer))));
            Series::Line(points.collect(), stroke)
        };
        Plot {
            name: format!("The lens's {what}. {}", hints.last().map_or("", |(_, hint)| hint)),
            across_name: across_name.into(),
            up_name: up_name.into(),
            axes: Axes {
                across: Axis::new(Rangef::new(-0.5, layers.len() as f32 - 0.5), Notation::Whole),
                up,
                series: vec![
                    (format!("its rival {rival}"), line(|layer| layer.rival, dashed)),
                    (token.clone(), line(|layer| layer.token, Stroke::new(2.5, image_colour(image)))),
                ],
                bar_labels: Vec::new(),
                hints: hints.clone(),
            },
            key: None,
            height: 96.0,
        }
    };
    let rank_height = |standing: Standing| -(standing.rank.max(1) as f32).log10();
    let lowest = layers.iter().flat_map(|layer| [layer.token, layer.rival]).map(rank_height).fold(-1.0, f32::min);
    let ranks = ("Rank", Axis::new(Rangef::new(lowest - 0.2, 0.2), Notation::Rank));
    let probabilities = ("Probability", Axis::new(Rangef::new(-0.05, 1.05), Notation::Percent));
    let upper = Plot { key: Some(Style::SMALL), ..plot("ranks", ranks, "", rank_height) };
    let probability = |standing: Standing| standing.log_probability.exp();
    let lower = plot("probabilities", probabilities, "Layer, read as if it were the last", probability);
    let heading = Paragraph::bold(format!("Logit lens. {summary}")).with_help("").defining(&[Term::LogitLens]);
    Stack::of(heading).and(upper).and(lower)
}

#[derive(Debug, Clone, Copy, Default, PartialEq, strum::Display, strum::VariantArray)]
pub enum BlockTest {
    #[default]
    #[strum(to_string = "keep one block")]
    Keep,
    #[strum(to_string = "cut one block")]
    Cut,
}

/// `None` if `trace` lacks the regions of `image`.
pub fn regions_chart(picture: &Picture, image: usize, trace: &Trace, word: &Word, test: BlockTest) -> Option<Stack> {
    let (verb, explanation) = match test {
        BlockTest::Keep => {
            ("gives back", "What each block gives back to the word when all the others are cut from the reply.")
        }
        BlockTest::Cut => {
            ("costs", "What cutting each block from the reply costs the word. It is little where others can stand in.")
        }
    };
    let token = word.key_token;
    let effects = trace.regions_of(image)?.blocks.iter();
    let effects = effects
        .map(|block| (block.region, if test == BlockTest::Keep { block.alone[token] } else { -block.change[token] }));
    // A picture in which no block matters stays dark.
    let scale = effects.clone().map(|(_, nats)| nats).fold(SOURCE_NATS, f32::max);
    let block = |(index, (region, nats)): (usize, ([f32; 4], f32))| Block {
        region,
        number: widened(nats),
        heat: nats / scale,
        name: format!("Block {} of image {} {verb} {nats:.2} nats", index + 1, image + 1),
    };
    let blocks: Vec<Block> = effects.enumerate().map(block).collect();
    let heat_at = |cell: usize| {
        let [x, y] = [cell % HEAT_SIDE, cell / HEAT_SIDE].map(|place| (place as f32 + 0.5) / HEAT_SIDE as f32);
        let holds = |&&Block { region: [left, top, right, bottom], .. }: &&Block| {
            (left..right).contains(&x) && (top..bottom).contains(&y)
        };
        blocks.iter().find(holds).map_or(0.0, |block| block.heat)
    };
    let photo = Photo::of(picture, image).under((0..HEAT_SIDE * HEAT_SIDE).map(heat_at));
    let gallery = Gallery {
        items: vec![GalleryItem { blocks, ..photo.into() }],
        widths: Rangef::new(150.0, 380.0),
        scale: Some(["nothing".into(), format!("{verb} {scale:.1} nats")]),
    };
    let heading = Paragraph::bold(format!("Which part of image {} carries it", image + 1));
    Some(Stack::of(heading.with_help(explanation).defining(&[Term::Nat])).and(gallery))
}
