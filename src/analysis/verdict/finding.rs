//! Whether the answers leaked, in one sentence.

use super::words::Word;
use crate::analysis::question::references::{image_list, listed};
use serde::Serialize;
use std::collections::BTreeMap;

/// The sentence names this many words from each image.
const NAMED_WORDS: usize = 4;
/// With more different leaks than this, the sentence names only the answers that leaked.
const NAMED_LEAKS: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Leaked,
    NotLeaked,
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Finding {
    pub verdict: Verdict,
    pub sentence: String,
}

/// Such as `“cup” from image 2`, if any word leaked.
fn taken(words: &[Word], asked: &[usize]) -> Option<String> {
    let mut by_source: BTreeMap<usize, Vec<String>> = BTreeMap::new();
    for word in words.iter().filter(|word| word.is_leaked(asked)) {
        let quoted = format!("“{}”", word.text);
        let named = by_source.entry(word.strongest_image).or_default();
        if !named.contains(&quoted) {
            named.push(quoted);
        }
    }
    let from = |(image, mut named): (usize, Vec<String>)| {
        if named.len() > NAMED_WORDS {
            let others = named.split_off(NAMED_WORDS - 1).len();
            named.push(format!("{others} more words"));
        }
        format!("{} from image {}", listed(&named), image + 1)
    };
    Some(by_source.into_iter().map(from).collect::<Vec<_>>().join(", and ")).filter(|text| !text.is_empty())
}

impl Finding {
    /// Each of `answers` has a name that can stand within a sentence. `asked` is empty where it is not known.
    pub fn of(answers: &[(&str, &[Word])], asked: &[usize], images: usize) -> Self {
        let finding = |verdict, sentence: &str| Self { verdict, sentence: sentence.into() };
        if images == 1 {
            return finding(Verdict::NotLeaked, "With one image, no word can come from another.");
        }
        if asked.is_empty() {
            return finding(
                Verdict::Unknown,
                "Whether a word leaked cannot be told, since it is not known which image you asked about.",
            );
        }
        if asked.len() == images {
            return finding(Verdict::NotLeaked, "You asked about all the images, so no word counts as leaked.");
        }
        let mut leaks: Vec<(String, Vec<String>)> = Vec::new();
        let mut clean = Vec::new();
        let mut untold = Vec::new();
        for &(name, words) in answers {
            match taken(words, asked) {
                Some(taken) => match leaks.iter_mut().find(|(other, _)| *other == taken) {
                    Some((_, names)) => names.push(name.into()),
                    None => leaks.push((taken, vec![name.into()])),
                },
                None if words.iter().any(|word| word.source().is_some()) => clean.push(name.to_owned()),
                None => untold.push(name.to_owned()),
            }
        }
        let mut clauses = Vec::new();
        if leaks.len() > NAMED_LEAKS {
            let names: Vec<String> = leaks.iter().flat_map(|(_, names)| names.clone()).collect();
            clauses.push(format!(
                "{} took words from elsewhere, though you asked about {}",
                listed(&names),
                image_list(asked)
            ));
        } else if !leaks.is_empty() {
            let leaks: Vec<String> =
                leaks.iter().map(|(taken, names)| format!("{} took {taken}", listed(names))).collect();
            clauses.push(format!("{}, though you asked about {}", leaks.join(" and "), image_list(asked)));
        }
        if !clean.is_empty() {
            let what = if leaks.is_empty() {
                "no word from an image that you did not ask about"
            } else {
                "no word from elsewhere"
            };
            clauses.push(format!("{} took {what}", listed(&clean)));
        }
        if !untold.is_empty() {
            clauses.push(format!("for {} it cannot be told, as no word depends clearly on one image", listed(&untold)));
        }
        let verdict = match () {
            () if !leaks.is_empty() => Verdict::Leaked,
            () if !untold.is_empty() => Verdict::Unknown,
            () => Verdict::NotLeaked,
        };
        let mut sentence = clauses.join("; ") + ".";
        if let Some(first) = sentence.get_mut(..1) {
            first.make_ascii_uppercase();
        }
        Self { verdict, sentence }
    }
}

#[test]
fn the_sentence_tells_leaks_from_none_and_from_doubt() {
    let word = |text: &str, strongest_image, loss_nats| Word {
        text: text.into(),
        tokens: 0..1,
        key_token: 0,
        strongest_image,
        loss_nats,
    };
    let merged =
        [word("cat", 0, 7.0), word("cup", 1, 2.0), word("of", 1, 1.99), word(".", 1, 5.0), word("cup", 1, 3.0)];
    let right = [word("cat", 0, 7.0)];
    let vague = [word("photo", 1, 0.4)];
    let check = |baseline: &[Word], focus: &[Word], asked: &[usize], verdict, start: &str| {
        let finding = Finding::of(&[("the baseline", baseline), ("FOCUS", focus)], asked, 2);
        assert!(finding.verdict == verdict && finding.sentence.starts_with(start), "{finding:?}");
    };
    check(
        &merged,
        &right,
        &[0],
        Verdict::Leaked,
        "The baseline took “cup” from image 2, though you asked about image 1; FOCUS took no word",
    );
    check(
        &right,
        &merged,
        &[0],
        Verdict::Leaked,
        "FOCUS took “cup” from image 2, though you asked about image 1; the baseline took no",
    );
    check(
        &merged,
        &right,
        &[1],
        Verdict::Leaked,
        "The baseline and FOCUS took “cat” from image 1, though you asked about image 2.",
    );
    check(&right, &right, &[0], Verdict::NotLeaked, "The baseline and FOCUS took no word");
    check(&vague, &vague, &[0], Verdict::Unknown, "For the baseline and FOCUS it cannot be told");
    check(&merged, &right, &[0, 1], Verdict::NotLeaked, "You asked about all");
    check(&merged, &right, &[], Verdict::Unknown, "Whether a word leaked cannot be told");
}
