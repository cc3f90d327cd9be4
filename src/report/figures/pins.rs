//! A pinned result, against the current one.

use super::answers::drawable;
use super::verdict::verdict_badge;
use crate::analysis::{Comparison, Side};
use crate::figure::{Badged, Paragraph, Parting, Piece, Stack, Style, Tint, TintedText};
use crate::store::{Pin, PinnedVerdict, PinnedWord};

fn pieces(text: &str, judged: Option<&PinnedVerdict>) -> Vec<Piece> {
    let piece = |&PinnedWord { ref text, source, is_leaked }: &PinnedWord| Piece {
        text: drawable(text),
        tint: (is_leaked || source.is_some()).then_some(Tint {
            image: source.map(usize::from),
            is_leaked,
            ends_word: true,
        }),
        ..Piece::default()
    };
    let untinted = |word: &str| Piece { text: drawable(&format!(" {word}")), ..Piece::default() };
    judged.map_or_else(|| text.split_whitespace().map(untinted).collect(), |own| own.words.iter().map(piece).collect())
}

/// The pinned text, with a bar where it starts to differ. Models split text differently, so letters are compared.
fn against(pinned: &str, judged: Option<&PinnedVerdict>, current: &str) -> TintedText {
    let letters = |text: &str| String::from_iter(text.split_whitespace());
    let mut pieces = pieces(pinned, judged);
    let current_letters = letters(&drawable(current));
    let mut rest = &*current_letters;
    for piece in &mut pieces {
        let Some(after) = rest.strip_prefix(&letters(&piece.text)) else {
            piece.parting = Some(Parting::Favourite).filter(|_| pinned != current);
            break;
        };
        rest = after;
    }
    pieces.extend((pinned == current).then(|| Piece::remark(" (as above)")));
    TintedText { pieces, style: Style::BODY }
}

pub fn pin_chart(pin: &Pin, comparison: &Comparison) -> Stack {
    let own_prompt = (pin.prompt != comparison.request.whole_prompt()).then(|| format!("Its prompt: {}", pin.prompt));
    let details = Vec::from_iter(pin.finding.iter().chain(&pin.notes).map(String::as_str)).join("\n");
    let heading = Paragraph::note(format!("Pinned: {}", pin.description));
    let mut stack = if details.is_empty() { Stack::of(heading) } else { Stack::of(heading.with_help(details)) };
    stack = stack.and_all(own_prompt.map(Paragraph::warning));
    for (((name, text), judged), side) in pin.answers.iter().zip(&pin.verdicts).zip(Side::BOTH) {
        let body = against(text, judged.as_ref(), &comparison.vocabulary.decode(&comparison.answer(side)));
        let badge = judged.as_ref().map(|own| verdict_badge(&format!("Pinned {name}"), own.verdict));
        stack = stack.and_headed(name, Badged { body, badge });
    }
    stack
}
