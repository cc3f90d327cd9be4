//! From the markers with which prompts and files place images, such as `<image>` and `<image 2>`, to `{1}` and `{2}`.
//! After a backslash, a marker is text.

use crate::error::{Result, fail};
use std::ops::Range;

const LONGEST_MARKER: usize = 20;
/// A brace that places no image. The word joiner after it cannot be seen, and never reaches the model.
const LITERAL_BRACE: &str = "{\u{2060}";

struct Marker {
    place: Range<usize>,
    number: Option<usize>,
    is_escaped: bool,
}

fn all_markers(text: &str) -> impl Iterator<Item = Marker> {
    let marker = |(start, _): (usize, &str)| {
        let length = text[start..].bytes().take(LONGEST_MARKER).position(|byte| byte == b'>')?;
        let name = text[start + 1..start + length].trim_matches('|').trim().to_lowercase();
        let number = if ["image", "imagehere", "image_placeholder"].contains(&name.as_str()) {
            None
        } else {
            let digits = name.strip_prefix("image").or(name.strip_prefix("img"))?;
            Some(digits.trim_start_matches([' ', '_', '-']).parse().ok()?)
        };
        Some(Marker { place: start..start + length + 1, number, is_escaped: text[..start].ends_with('\\') })
    };
    text.match_indices('<').filter_map(marker)
}

fn markers(text: &str) -> impl Iterator<Item = Marker> {
    all_markers(text).filter(|marker| !marker.is_escaped)
}

pub fn has_marker(text: &str) -> bool {
    markers(text).next().is_some()
}

/// Whether the markers in `texts` could count `files` as well as the `pages` in them.
pub fn may_mean_files(texts: &[&mut String], files: usize, pages: usize) -> bool {
    let all: Vec<Marker> = texts.iter().flat_map(|text| markers(text)).collect();
    let plain = all.iter().filter(|marker| marker.number.is_none()).count();
    let fit_the_files = plain <= files && all.iter().all(|marker| marker.number.is_none_or(|number| number <= files));
    let leads = texts.first().and_then(|text| markers(text).next()).is_some_and(|marker| marker.place.start == 0);
    // One leading <image> puts all of one file's pages first, however it is read.
    pages > files && !all.is_empty() && fit_the_files && !(files == 1 && all.len() == 1 && plain == 1 && leads)
}

/// `text` written so that nothing in it places an image.
pub fn escaped(text: &str) -> String {
    let mut safe = text.to_owned();
    for marker in Vec::from_iter(all_markers(text)).iter().rev() {
        safe.insert(marker.place.start, '\\');
    }
    ('1'..='9').fold(safe, |safe, digit| safe.replace(&format!("{{{digit}"), &format!("{LITERAL_BRACE}{digit}")))
}

/// The last step before the model: `\<image>` becomes the text `<image>`.
pub fn unescaped(text: &str) -> String {
    let mut plain = String::new();
    let mut start = 0;
    for marker in all_markers(text).filter(|marker| marker.is_escaped) {
        plain += &text[start..marker.place.start - 1];
        start = marker.place.start;
    }
    (plain + &text[start..]).replace(LITERAL_BRACE, "{")
}

/// Each `<image>` takes the next image, in reading order, after those that have no marker. Numbered markers count from
/// `first_number`, and only name their images if those all have an `<image>`. After an error, `texts` are unchanged.
pub fn number_markers(texts: &mut [&mut String], images: usize, first_number: usize) -> Result<()> {
    let numbers: Vec<Option<usize>> = texts.iter().flat_map(|text| markers(text)).map(|marker| marker.number).collect();
    let plain = numbers.iter().filter(|number| number.is_none()).count();
    let Some(mut placed) = images.checked_sub(plain) else {
        fail!("it has {plain} <image> markers and only {images} images; write \\<image> for one that is text");
    };
    let has_braces = |image: usize| texts.iter().any(|text| text.contains(&format!("{{{}}}", image + 1)));
    if (plain > 0 && plain < numbers.len() && plain != images) || (placed..images).any(has_braces) {
        fail!("it has both <image> markers and numbered ones; number them all");
    }
    if let Some(number) =
        numbers.iter().flatten().find(|&number| !(first_number..first_number + images).contains(number))
    {
        fail!("it has a marker for image {number}, but its {images} images count from {first_number}");
    }
    for text in texts.iter_mut().filter(|_| !numbers.is_empty()) {
        let mut numbered = String::new();
        let mut start = 0;
        for Marker { place, number, .. } in markers(text) {
            placed += usize::from(number.is_none());
            numbered += &text[start..place.start];
            numbered += &match number.map(|number| number - first_number + 1) {
                None => format!("{{{placed}}}"),
                Some(number) if plain == 0 => format!("{{{number}}}"),
                Some(number) => format!("image {number}"),
            };
            start = place.end;
        }
        **text = numbered + &text[start..];
    }
    Ok(())
}

#[test]
fn escaped_text_places_nothing_and_comes_back_whole() {
    let text = r#"x^{2}, <image>, \<image 2> and {"a": {1}}"#;
    assert!(!has_marker(&escaped(text)) && !escaped(text).contains("{1}"));
    assert_eq!(unescaped(&escaped(text)), text);
}
