//! Reasons to drop a step or a record. A model can be sure of what it misreads, so one that passes can still be wrong.

use super::record::{Evidence, Reason, Record};
use super::store::Profile;
use crate::analysis::{ChainStep, mentioned};
use std::collections::BTreeSet;

/// Words that say nothing about what an image holds.
const COMMON_WORDS: &str = "the and are was were has have had with for from that this these those there their they them its not but \
    can see seen some few one two three four both all each other another what which who how why where when does did doe any many much \
    image picture photo show shown showing first second third fourth between same different difference similar common type kind object item \
    thing main background foreground front behind left right top bottom middle side near next into onto also very appear seem yes \
    than more most color colour visible view scene contain being been placed look center located present \
    arranged arrangement displayed shape made kept while whereas only out about called name doing bunch group pile lot \
    several various variety collection";
/// A question may assume what this many of a profile's four answers say.
const AGREEING_ANSWERS: usize = 2;
/// Under this, a small model is mostly guessing among look-alikes, such as lemons and oranges.
const LEAST_PROBABILITY: f32 = 1.0 / 3.0;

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

/// Whether `text` speaks only of the record's `images`, and holds none of the trainers' markers.
fn stays_within(text: &str, images: usize) -> bool {
    mentioned(text, 99).last().is_none_or(|&image| image < images) && !text.contains(['<', '>'])
}

fn agrees_on(profile: &Profile, word: &String) -> bool {
    profile.answers().iter().filter(|answer| content_words(answer).contains(word)).count() >= AGREEING_ANSWERS
}

/// `shared` are words of both profiles. A small model says yes or no to nearly every pair, so those words count too.
pub fn are_connected(profiles: [&Profile; 2], shared: &[String], model_says_yes: bool) -> bool {
    let is_about_both = |word: &String| profiles.iter().all(|profile| agrees_on(profile, word));
    shared.iter().any(is_about_both) || shared.len() >= if model_says_yes { 1 } else { 3 }
}

/// `profiles` are those of the step's images, and `earlier` the record's steps so far.
pub fn question_fault(question: &str, profiles: &[&Profile], earlier: &[ChainStep], images: usize) -> Option<Reason> {
    let is_agreed = |word: &String| profiles.iter().any(|profile| agrees_on(profile, word));
    if words(question).len() < 3 || !question.ends_with('?') {
        Some(Reason::Empty)
    } else if loops(question) || earlier.iter().any(|step| words(&step.question) == words(question)) {
        Some(Reason::Repeated)
    } else if !stays_within(question, images) || !content_words(question).iter().all(is_agreed) {
        Some(Reason::Ungrounded)
    } else {
        None
    }
}

pub fn answer_fault(step: &ChainStep, evidence: &[Evidence], images: usize) -> Option<Reason> {
    let has_its_source = |word: &Evidence| {
        word.source
            .is_some_and(|source| step.images.contains(&source) && word.said_of.is_none_or(|said| said == source))
    };
    if words(&step.answer).is_empty() || evades(&step.answer) {
        Some(Reason::Empty)
    } else if step.answer.split('.').any(loops) || words(&step.question) == words(&step.answer) {
        Some(Reason::Repeated)
    } else if !stays_within(&step.answer, images) {
        Some(Reason::Ungrounded)
    } else if evidence.is_empty() || !evidence.iter().all(has_its_source) {
        Some(Reason::Unsourced)
    } else if evidence.iter().any(|word| word.probability < LEAST_PROBABILITY) {
        Some(Reason::Unsure)
    } else {
        None
    }
}

/// Whether a kept one of `earlier` asks the same about the same photos. One that no step sees makes no difference.
pub fn is_copy(record: &Record, earlier: &[Record]) -> bool {
    let asks = |record: &Record| -> Vec<(Vec<String>, Vec<Option<usize>>)> {
        let photos = |step: &ChainStep| {
            step.images.iter().map(|place| record.images.get(place.checked_sub(1)?).copied()).collect()
        };
        record.steps.iter().map(|step| (words(&step.question), photos(step))).collect()
    };
    let own = asks(record);
    earlier.iter().any(|other| other.dropped.is_none() && asks(other) == own)
}

#[test]
fn another_bystander_makes_no_new_record() {
    let record = |images: [usize; 2]| Record {
        images: images.into(),
        steps: vec![ChainStep::asking("What is it?".into(), [0])],
        ..Record::default()
    };
    assert!(is_copy(&record([4, 7]), &[record([4, 5])]) && !is_copy(&record([4, 7]), &[record([7, 4])]));
}

#[test]
fn a_question_may_assume_only_what_the_profile_agrees_on() {
    let profile =
        Profile { overall: "Red apples in a box.".into(), attributes: "Round apples.".into(), ..Profile::default() };
    let earlier = [ChainStep::asking("Where are the apples?".into(), [0])];
    for (question, expected) in [
        ("What color is the apple?", None),
        ("The apple is green.", Some(Reason::Empty)),
        ("Where are the apples?", Some(Reason::Repeated)),
        ("What is in the box?", Some(Reason::Ungrounded)),
        ("What color is the apple in image 3?", Some(Reason::Ungrounded)),
        ("What color is the apple in <image>?", Some(Reason::Ungrounded)),
    ] {
        assert_eq!(question_fault(question, &[&profile], &earlier, 2), expected, "{question}");
    }
}

#[test]
fn an_answer_needs_a_source_in_its_own_images() {
    let fault = |answer: &str, evidence: &[(Option<usize>, Option<usize>, f32)]| {
        let step = ChainStep { answer: answer.into(), ..ChainStep::asking("What is there?".into(), [1, 2]) };
        let word = |&(source, said_of, probability)| Evidence {
            words: "cat".into(),
            source,
            said_of,
            loss_nats: 0.0,
            probability,
        };
        answer_fault(&step, &evidence.iter().map(word).collect::<Vec<_>>(), 3)
    };
    let sound = (Some(2), None, 0.9);
    assert_eq!(fault("A cat.", &[sound, (Some(3), Some(3), 0.5)]), None);
    assert_eq!(fault(" .", &[]), Some(Reason::Empty));
    assert_eq!(fault("a red cat, a red cat, a red cat", &[sound]), Some(Reason::Repeated));
    assert_eq!(fault("Yes.", &[]), Some(Reason::Unsourced));
    for unsourced in [(None, None, 0.9), (Some(1), None, 0.9), (Some(3), Some(2), 0.9)] {
        assert_eq!(fault("A cat.", &[sound, unsourced]), Some(Reason::Unsourced));
    }
    assert_eq!(fault("A cat.", &[(Some(2), None, 0.3)]), Some(Reason::Unsure));
}

#[test]
fn photos_of_one_subject_are_connected_although_the_model_says_no() {
    let profile = |subject: &str| Profile {
        overall: format!("There are {subject}."),
        background: "A wall.".into(),
        attributes: format!("The {subject} are round."),
        ..Profile::default()
    };
    let [melons, onions] = ["melons", "onions"].map(profile);
    assert!(are_connected([&melons, &melons], &["melon".into()], false));
    assert!(!are_connected([&melons, &onions], &["wall".into(), "round".into()], false));
    assert!(are_connected([&melons, &onions], &["wall".into()], true));
}
