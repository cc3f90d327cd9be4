//! A pinned result, against the current one.

use crate::analysis::{Comparison, Side};
use crate::figure::{Paragraph, Piece, Stack, TintedText, Tone};
use crate::store::Pin;

/// The pinned text, coloured from where it differs. Models split text differently, so words are compared.
fn against(pinned: &str, current: &str) -> TintedText {
    let agreed =
        pinned.split_whitespace().zip(current.split_whitespace()).take_while(|(own, other)| own == other).count();
    let word = |(place, word)| Piece::of(format!(" {word}"), if place < agreed { Tone::Plain } else { Tone::Warning });
    let verdict = (pinned == current).then(|| Piece::of(" (as above)", Tone::Weak));
    TintedText { pieces: pinned.split_whitespace().enumerate().map(word).chain(verdict).collect(), size: 13.0 }
}

pub fn pin_chart(pin: &Pin, comparison: &Comparison) -> Stack {
    let own_prompt = (pin.prompt != comparison.request.whole_prompt()).then(|| format!("Its prompt: {}", pin.prompt));
    let mut stack =
        Stack::of(Paragraph::note(format!("Pinned: {}", pin.description))).and_all(own_prompt.map(Paragraph::note));
    for ((name, text), side) in pin.answers.iter().zip(Side::BOTH) {
        stack = stack.and_headed(name, against(text, &comparison.vocabulary.decode(&comparison.answer(side))));
    }
    // The finding quotes the model's words, whose underscores are no subscripts.
    let notes = pin.notes.iter().map(|note| Paragraph::note(note).with_symbols());
    stack.and_all(pin.finding.iter().map(Paragraph::note).chain(notes))
}
