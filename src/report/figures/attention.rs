//! Where a pass looked when it chose a token.

use crate::analysis::{Attention, Comparison, HeadChoice, Side};
use crate::figure::{Gallery, GalleryItem, HEAT_SIDE, Paragraph, Photo, Stack, widened};
use crate::method::{Pass, Sight};
use emath::Rangef;

const CAVEAT: &str = "This is attention, not cause: what the last token read, and not what decided the answer.";

pub fn attention_chart(
    comparison: &Comparison,
    (side, step): (Side, usize),
    pass: &Pass,
    heads: &HeadChoice,
    attention: &Attention,
) -> Stack {
    let places = 0..pass.views.len();
    let maps: Vec<Vec<f32>> = places.clone().map(|place| attention.heat_map(place, HEAT_SIDE)).collect();
    let peak = maps.iter().flatten().copied().fold(f32::MIN_POSITIVE, f32::max);
    let item = |(place, &Sight { image, cover }): (usize, &Sight)| {
        let masking = comparison.settings().masking(cover, place);
        let photo = Photo { masking, ..Photo::of(&comparison.request.pictures[image], image) };
        let percent = 100.0 * attention.share(place);
        GalleryItem {
            title: format!("Image {}: {percent:.1}% of the attention", image + 1),
            number: Some(widened(percent)),
            ..photo.under(maps[place].iter().map(|heat| heat / peak)).into()
        }
    };
    let items = pass.views.iter().enumerate().map(item).collect();
    let scale = Some(["no attention".into(), "the most on any image".into()]);
    let token = comparison.vocabulary.label(comparison.answer(side)[step]);
    let on_text = 100.0 * (1.0 - places.map(|place| attention.share(place)).sum::<f32>());
    let source = format!("In the pass {} ({}), {heads}.", pass.name, pass.gloss());
    Stack::of(Paragraph::bold(format!("Step {}: attention while choosing {token}", step + 1)))
        .and(Gallery { items, widths: Rangef::new(180.0, 380.0), scale })
        .and(Paragraph::plain(format!("Text and control tokens: {on_text:.1}%. {source}")).with_symbols())
        .and(Paragraph::warning(CAVEAT))
}
