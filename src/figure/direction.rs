//! Text that runs from right to left. egui and resvg can each shape one Hebrew or Arabic word, but do not order a line.

use unicode_bidi::{BidiClass, BidiInfo, Level, bidi_class};
use unicode_segmentation::UnicodeSegmentation;

pub fn is_right_to_left(letter: char) -> bool {
    !letter.is_ascii() && matches!(bidi_class(letter), BidiClass::R | BidiClass::AL)
}

pub fn has_right_to_left(text: &str) -> bool {
    text.contains(is_right_to_left)
}

/// The direction of most letters. By the first one, a sentence of ours that opens with a quoted word would be reversed.
pub fn main_direction(text: &str) -> Level {
    let balance = |letter: char| if is_right_to_left(letter) { 1 } else { -i64::from(letter.is_alphabetic()) };
    if text.chars().map(balance).sum::<i64>() > 0 { Level::rtl() } else { Level::ltr() }
}

/// One line as pieces from left to right. Each is one right-to-left word, or text to be drawn from left to right.
pub fn visual_pieces(line: &str, direction: Level) -> Vec<String> {
    let bidi = BidiInfo::new(line, Some(direction));
    let mut pieces = Vec::new();
    for paragraph in &bidi.paragraphs {
        let (levels, runs) = bidi.visual_runs(paragraph, paragraph.range.clone());
        for run in runs {
            let text = &line[run.clone()];
            if levels[run.start].is_rtl() {
                pieces.extend(reversed_pieces(text));
            } else {
                // A shaper would take several digits of the Arabic script for a word, and reverse them.
                pieces.extend(
                    text.split_inclusive(|letter: char| letter.is_numeric() && !letter.is_ascii()).map(String::from),
                );
            }
        }
    }
    pieces
}

/// Words stay whole, and the spaces and signs between them are reversed and mirrored.
fn reversed_pieces(text: &str) -> Vec<String> {
    let letters: Vec<&str> = text.graphemes(true).collect();
    let mirrored = |sign: char| unicode_bidi_mirroring::get_mirrored(sign).unwrap_or(sign);
    let piece = |letters: &[&str]| match has_right_to_left(letters[0]) {
        true => letters.concat(),
        false => letters.iter().rev().flat_map(|sign| sign.chars().map(mirrored)).collect(),
    };
    letters.chunk_by(|a, b| has_right_to_left(a) == has_right_to_left(b)).rev().map(piece).collect()
}

#[test]
fn a_line_is_ordered_as_unicode_says() {
    let pieces = |line| visual_pieces(line, main_direction(line));
    assert_eq!(pieces("שלום (עולם) 12."), [".", "12", " (", "עולם", ") ", "שלום"]);
    assert_eq!(pieces("“قطة سوداء” came from image 2"), ["“", "سوداء", " ", "قطة", "” came from image 2"]);
    assert_eq!(pieces("عدد ١٢"), ["١", "٢", " ", "عدد"]);
}
