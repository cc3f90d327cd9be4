//! The letters that label options.

use crate::error::{Result, fail};

/// The letter of "B", "(B)" or "B.", from 0.
pub fn letter_index(text: &str) -> Option<usize> {
    match text.trim_matches(['(', ')', '.', ':', ' ']).as_bytes() {
        [letter] if letter.is_ascii_alphabetic() => Some(usize::from(letter.to_ascii_uppercase() - b'A')),
        _ => None,
    }
}

/// What follows "(B) ", "B. ", "B) ", "B: ", "(b) " or "b) ", if B is the letter of `index`.
pub fn after_letter(text: &str, index: usize) -> Option<&str> {
    let letter = ('A'..='Z').nth(index)?;
    let small = letter.to_ascii_lowercase();
    let labels = [format!("({letter})"), format!("{letter}."), format!("{letter})"), format!("{letter}:")];
    let labels = labels.into_iter().chain([format!("({small}) "), format!("{small}) ")]);
    let rest = labels.into_iter().find_map(|label| text.strip_prefix(&label))?;
    // "B.C." has no label.
    let is_initial = matches!(rest.as_bytes(), [b'A'..=b'Z', b'.', ..]);
    (!is_initial).then(|| rest.trim())
}

/// The options in "A: one", "B: two" and so on, each of one line or more. A heading such as "Options:" may lead.
pub fn split_at_letters(text: &str) -> Result<Vec<String>> {
    let mut options: Vec<String> = Vec::new();
    for line in text.lines() {
        let next = options.len();
        match (after_letter(line.trim(), next), options.last_mut()) {
            (Some(option), _) => options.push(option.into()),
            (None, Some(_)) if (next..26).any(|later| after_letter(line.trim(), later).is_some()) => {
                fail!("the letters of its options skip one")
            }
            (None, Some(last)) => *last += &format!("\n{line}"),
            (None, None) if line.trim().is_empty() || line.trim().ends_with(':') => {}
            (None, None) => fail!("its options do not start with \"A:\""),
        }
    }
    Ok(options.iter().map(|option| option.trim_end().into()).collect())
}

/// Whether `text` has `option` behind the letter of `index`.
pub fn lists_option(text: &str, index: usize, option: &str) -> bool {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let [text, option] = [text, option].map(squeezed);
    let is_behind = |letter: char| [':', '.', ')'].iter().any(|sign| text.contains(&format!("{letter}{sign}{option}")));
    ('A'..='Z').nth(index).is_some_and(is_behind)
}

/// `options`, unless `text` lists them all already.
pub fn unless_listed(options: Vec<String>, text: &str) -> Vec<String> {
    let are_listed = options.iter().enumerate().all(|(index, option)| lists_option(text, index, option));
    if are_listed { Vec::new() } else { options }
}

/// A written `answer`. If it is "B. red" and the `question` lists that option, its letter and its text count too.
pub fn with_its_parts(answer: &str, question: &str) -> Vec<String> {
    let parts = ('A'..='Z').enumerate().find_map(|(index, letter)| {
        let option = after_letter(answer, index).filter(|option| !option.is_empty())?;
        lists_option(question, index, option).then(|| [letter.into(), option.into()])
    });
    [answer.to_owned()].into_iter().chain(parts.into_iter().flatten()).collect()
}
