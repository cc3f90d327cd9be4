//! Reasons to drop a record. They look at words only, so a record that passes can still be wrong.

use super::record::{Reason, Record};
use crate::analysis::mentioned;
use std::collections::BTreeSet;

/// Words that say nothing about what an image holds.
const COMMON_WORDS: &str = "the and are was were has have had with for from that this these those there their they them its not but \
    can see seen some few one two three four both all each other another what which who how why where when does did doe any many much \
    image picture photo show shown showing first second third fourth between same different difference similar common type kind object item \
    thing main background foreground front behind left right top bottom middle side near next into onto also very appear seem yes \
    than more most color colour visible view scene contain being been placed look center located present";

fn words(text: &str) -> Vec<String> {
    text.split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

pub fn content_words(text: &str) -> BTreeSet<String> {
    let is_common = |word: &str| COMMON_WORDS.split(' ').any(|common| common == word);
    let stems =
        words(text).into_iter().filter(|word| !is_common(word)).map(|word| word.trim_end_matches('s').to_owned());
    stems.filter(|stem| stem.chars().count() > 2 && !is_common(stem)).collect()
}

fn loops(text: &str) -> bool {
    let words = words(text);
    words.windows(3).any(|phrase| words.windows(3).filter(|other| *other == phrase).count() > 2)
}

fn evades(answer: &str) -> bool {
    ["not mentioned", "not specified", "not provided"].iter().any(|phrase| answer.contains(phrase))
        || answer.ends_with(':')
}

/// `evidence` is the profiles of the record's images.
pub fn fault(record: &Record, evidence: &str, earlier: &[Record]) -> Option<Reason> {
    let steps = record.steps.iter().map(|step| (&step.question, &step.answer));
    let exchanges: Vec<(&String, &String)> = steps.chain([(&record.question, &record.answer)]).collect();
    let any = |holds: &dyn Fn(&str, &str) -> bool| exchanges.iter().any(|(question, answer)| holds(question, answer));
    let known = content_words(evidence);
    let is_grounded = |text: &str| {
        let content = content_words(text);
        let names_a_missing_image = mentioned(text, 99).last().is_some_and(|&image| image >= record.images.len());
        4 * content.intersection(&known).count() >= 3 * content.len()
            && !names_a_missing_image
            && !text.contains(['<', '>'])
    };
    let is_copy = |other: &Record| {
        let images = |record: &Record| BTreeSet::from_iter(record.images.clone());
        other.dropped.is_none() && images(other) == images(record) && words(&other.question) == words(&record.question)
    };
    if any(&|question, answer| {
        words(question).len() < 3 || !question.ends_with('?') || words(answer).is_empty() || evades(answer)
    }) {
        Some(Reason::Empty)
    } else if any(&|question, answer| {
        question.split('?').chain(answer.split('.')).any(loops) || words(question) == words(answer)
    }) || earlier.iter().any(is_copy)
    {
        Some(Reason::Repeated)
    } else if any(&|question, answer| !is_grounded(question) || !is_grounded(answer))
        || !any(&|question, answer| !content_words(&format!("{question} {answer}")).is_empty())
    {
        Some(Reason::Ungrounded)
    } else {
        None
    }
}

#[test]
fn each_fault_has_its_reason() {
    let record = |question: &str, answer: &str| Record {
        images: vec![4, 7],
        question: question.into(),
        answer: answer.into(),
        ..Record::default()
    };
    let evidence = "Red apples in a box. A green apple on a table.";
    let good = record("Which apple is green?", "The one on the table.");
    for (record, expected) in [
        (good.clone(), None),
        (record("Which apple is green?", " ."), Some(Reason::Empty)),
        (record("The apple is green.", "Yes"), Some(Reason::Empty)),
        (record("What is in the box?", "a red apple, a red apple, a red apple"), Some(Reason::Repeated)),
        (record("What is in the box?", "Three sleeping kittens."), Some(Reason::Ungrounded)),
        (record("Is the apple in image 3 red?", "Yes"), Some(Reason::Ungrounded)),
        (record("Is the apple in <image> red?", "Yes"), Some(Reason::Ungrounded)),
    ] {
        assert_eq!(fault(&record, evidence, &[]), expected, "{}", record.question);
    }
    assert_eq!(fault(&good, evidence, std::slice::from_ref(&good)), Some(Reason::Repeated));
}
