//! What an answer says, as far as its text alone can tell.

use crate::analysis::question::references::is_image_word;
use serde::Serialize;
use std::collections::BTreeSet;
use std::sync::LazyLock;
use unicode_segmentation::UnicodeSegmentation;

/// English words that carry no fact.
const IDLE_WORDS: &str = "a about also an and answer appear appears are as at be been being both but by can contain \
    contains depict depicted depicts display displayed displays do does feature features first for from given has have \
    here i in including into is it its last looks main object of on one or provided read reads s said say says second \
    see seems seen show showing shown shows some subject that the their there these they third this those to visible \
    was we were what which while with written you fourth fifth sixth seventh eighth";
static IDLE_STEMS: LazyLock<BTreeSet<String>> = LazyLock::new(|| IDLE_WORDS.split(' ').map(stem).collect());
const NUMBER_WORDS: [&str; 11] =
    ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];

/// A word in lower case, without a plural's s. A number is in digits, without cents of zero.
pub fn stem(word: &str) -> String {
    let word = word.to_lowercase();
    match NUMBER_WORDS.iter().position(|own| *own == word) {
        Some(index) => (index + 2).to_string(),
        None if word.len() > 3 && !word.ends_with("ss") => word.trim_end_matches(".00").trim_end_matches('s').into(),
        None => word,
    }
}

fn lower_case_words(text: &str) -> Vec<String> {
    text.unicode_words().flat_map(|word| word.split(['\'', '’', '_'])).map(str::to_lowercase).collect()
}

/// The stems of the words of `text` in order, without the numbers that name or count images.
pub fn said_words(text: &str) -> Vec<String> {
    let words = lower_case_words(text);
    let is_image = |at: usize| words.get(at).is_some_and(|word| is_image_word(word));
    let is_reference = |at: usize| {
        let counts_them = is_image(at + 1) && words[at + 1].ends_with('s');
        stem(&words[at]).parse::<u8>().is_ok() && (is_image(at.wrapping_sub(1)) || counts_them)
    };
    (0..words.len()).filter(|&at| !is_reference(at)).map(|at| stem(&words[at])).collect()
}

/// The stems that `answer` adds to its `question`. A question that offers a choice holds its own answer.
pub fn key_words(answer: &str, question: &str) -> BTreeSet<String> {
    let asked = said_words(question);
    let offers_a_choice = asked.windows(2).any(|pair| pair[0] == "or" && pair[1] != "no" && pair[1] != "2");
    let is_idle = |word: &String| {
        IDLE_STEMS.contains(word)
            || is_image_word(word)
            || (asked.contains(word) && !offers_a_choice && !["yes", "no"].contains(&word.as_str()))
    };
    said_words(answer).into_iter().filter(|word| !is_idle(word)).collect()
}

/// Whether `answer` says yes, if it says yes or no.
pub fn yes_or_no(answer: &str) -> Option<bool> {
    let words = lower_case_words(answer);
    let opening = words.iter().map(String::as_str).find(|word| !["the", "answer", "is"].contains(word))?;
    ["no", "yes"].iter().position(|word| *word == opening).map(|index| index == 1)
}

/// How much of what the image alone gets another answer has.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Agreement {
    Whole,
    Part,
    Nothing,
}

impl Agreement {
    pub fn of(answer: &str, alone: &str, question: &str) -> Self {
        if let Some(wanted) = yes_or_no(alone) {
            return if yes_or_no(answer) == Some(wanted) { Self::Whole } else { Self::Nothing };
        }
        let (said, wanted) = (key_words(answer, question), key_words(alone, question));
        match () {
            () if wanted.is_empty() && said_words(answer) != said_words(alone) => Self::Nothing,
            () if wanted.is_subset(&said) => Self::Whole,
            () if wanted.is_disjoint(&said) => Self::Nothing,
            () => Self::Part,
        }
    }
}

#[test]
fn an_answer_agrees_if_it_has_every_key_word() {
    for (answer, alone, question, expected) in [
        ("In image 2, the total is $345.00.", "345", "What is the total in image 2?", Agreement::Whole),
        ("The total in image 3 is 2.", "The total is 3.", "What is the total?", Agreement::Nothing),
        ("Three dots.", "There are 3.", "How many dots?", Agreement::Whole),
        ("A blue circle", "A red circle", "What is there?", Agreement::Part),
        ("It is a dog.", "It is a cat.", "Is it a cat or a dog?", Agreement::Nothing),
        ("Yes, a cat.", "No, a cat.", "Is it a dog? Answer yes or no.", Agreement::Nothing),
    ] {
        assert_eq!(Agreement::of(answer, alone, question), expected, "{answer}");
    }
}
