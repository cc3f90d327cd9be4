//! Captions that the model drafts.

use crate::analysis::{Message, Session, Settings};
use crate::control::Control;
use crate::error::Result;
use crate::picture::Picture;

const PROMPT: &str = "Describe the image in one short sentence.";
const MAX_TOKENS: usize = 32;

/// What follows "the image" in an opening.
const VERBS: [&str; 9] =
    ["shows", "depicts", "features", "contains", "displays", "captures", "showcases", "is of", "consists of"];
const PRESENTERS: [&str; 9] =
    ["there is", "there are", "there's", "we can see", "i can see", "you can see", "we see", "i see", "we can observe"];

/// What follows the first of `phrases` that `text` starts with, as whole words in any case.
fn after<'a>(text: &'a str, phrases: &[&str]) -> Option<&'a str> {
    phrases.iter().find_map(|phrase| {
        let (start, rest) = text.split_at_checked(phrase.len())?;
        (start.eq_ignore_ascii_case(phrase) && rest.starts_with([' ', ',']))
            .then(|| rest.trim_start_matches([' ', ',']))
    })
}

fn after_the_image(text: &str) -> Option<&str> {
    let noun = after(text, &["the", "this"])?;
    after(noun, &["image", "picture", "photo", "photograph"])
}

/// What is left names the subject, so that two captions joined by "and" read as one.
fn without_opening(sentence: &str) -> String {
    let in_the_image = |text| after(text, &["in"]).and_then(after_the_image);
    let in_its_middle = |text| {
        let part =
            after(text, &["in the"]).and_then(|text| after(text, &["center", "centre", "middle", "foreground"]))?;
        after(part, &["of"]).and_then(after_the_image)
    };
    let mut rest = sentence;
    while let Some(shorter) = in_the_image(rest)
        .or_else(|| in_its_middle(rest))
        .or_else(|| after_the_image(rest).and_then(|text| after(text, &VERBS)))
        .or_else(|| after(rest, &PRESENTERS))
        .or_else(|| after(rest, &["this is", "it is", "here"]))
        .filter(|shorter| !shorter.is_empty())
    {
        rest = shorter;
    }
    // Other capitals may belong to names.
    let mut caption = rest.to_owned();
    if after(rest, &["a", "an", "the"]).is_some() {
        caption[..1].make_ascii_lowercase();
    }
    caption
}

impl Session {
    /// Has the model caption the image alone.
    pub fn draft_caption(&mut self, picture: &Picture, settings: &Settings, control: &Control) -> Result<String> {
        let plain = settings.for_baseline_logits().plain().with_length(MAX_TOKENS);
        let reply = self.generate(&Message::plain(None, std::slice::from_ref(picture), PROMPT), &plain, control)?;
        let sentence = reply.lines().next().unwrap_or_default().split(". ").next().unwrap_or_default();
        Ok(without_opening(sentence.trim_end_matches('.')))
    }
}

#[test]
fn captions_lose_their_openings_and_nothing_else() {
    for (drafted, expected) in [
        ("In this image, there is a cat", "a cat"),
        ("In the image we can see two cups on a table", "two cups on a table"),
        ("In the center of the picture there are boats", "boats"),
        ("The photo shows Paris at night", "Paris at night"),
        ("In this picture, a dog is running", "a dog is running"),
        ("A red motorcycle", "a red motorcycle"),
        ("The picture frame is empty", "the picture frame is empty"),
        ("In the garden there is a tree", "In the garden there is a tree"),
        ("There is", "There is"),
        ("Thé à la menthe", "Thé à la menthe"),
    ] {
        assert_eq!(without_opening(drafted), expected);
    }
}
