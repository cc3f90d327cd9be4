//! Whose subject a free answer names.

use serde::{Deserialize, Serialize};
use unicode_segmentation::UnicodeSegmentation;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Naming {
    /// Only the subject of the image that was asked about.
    Right,
    Merged,
    /// Only the other image's subject.
    Other,
    Neither,
}

fn lower_case_words(text: &str) -> Vec<String> {
    text.unicode_words().flat_map(|word| word.split(['\'', '’', '_'])).map(str::to_lowercase).collect()
}

/// Whether `word` is `listed`, or its regular English plural.
fn is_form_of(word: &str, listed: &str) -> bool {
    let is_plural_in_ies = word.strip_suffix("ies").is_some_and(|stem| listed.strip_suffix('y') == Some(stem));
    let takes_es = ["s", "x", "z", "ch", "sh", "o"].iter().any(|ending| listed.ends_with(ending));
    word.strip_prefix(listed).is_some_and(|ending| matches!(ending, "" | "s") || (ending == "es" && takes_es))
        || is_plural_in_ies
}

impl Naming {
    /// Whole words count, in any case. One that both lists have tells nothing, and is ignored.
    pub fn of(answer: &str, own: &[String], other: &[String]) -> Self {
        let said = lower_case_words(answer);
        let [own, other] =
            [own, other].map(|list| list.iter().map(|phrase| lower_case_words(phrase)).collect::<Vec<_>>());
        let is_said = |phrase: &Vec<String>| {
            !phrase.is_empty()
                && said
                    .windows(phrase.len())
                    .any(|words| words.iter().zip(phrase).all(|(word, listed)| is_form_of(word, listed)))
        };
        let names = |list: &[Vec<String>], rival: &[Vec<String>]| {
            list.iter().any(|phrase| !rival.contains(phrase) && is_said(phrase))
        };
        match (names(&own, &other), names(&other, &own)) {
            (true, false) => Self::Right,
            (true, true) => Self::Merged,
            (false, true) => Self::Other,
            (false, false) => Self::Neither,
        }
    }
}

#[test]
fn answers_are_judged_by_whole_words() {
    let own = ["car", "sports vehicle", "bus", "thing"].map(String::from);
    let other = ["Puppy", "猫", "thing"].map(String::from);
    for (answer, expected) in [
        ("Two CARS.", Naming::Right),
        ("A sports-vehicle's door", Naming::Right),
        ("Buses and puppies", Naming::Merged),
        ("一只猫", Naming::Other),
        ("A thing that cares for a carpet, and a vehicle", Naming::Neither),
    ] {
        assert_eq!(Naming::of(answer, &own, &other), expected, "{answer}");
    }
}
