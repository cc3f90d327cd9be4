//! For a model that cannot split a question: ask about each image, and combine the answers.

use super::format::{DESCRIBE, findings, in_words};
use super::steps::ChainStep;
use super::walk::Walk;
use crate::analysis::capitalised;
use crate::analysis::question::references::{is_image_word, mentioned};
use crate::error::Result;

/// What may stand between "which" and its verb, beside a word for an image.
const FILLERS: &str =
    "of the these those them following given one ones two three four five six seven eight nine ten best";
/// A verb's plain form, and its form after "the image".
const VERBS: [(&str, &str); 11] = [
    ("show", "shows"),
    ("contain", "contains"),
    ("depict", "depicts"),
    ("feature", "features"),
    ("include", "includes"),
    ("display", "displays"),
    ("match", "matches"),
    ("fit", "fits"),
    ("look", "looks"),
    ("have", "has"),
    ("are", "is"),
];

/// "Which image shows a vehicle, and what kind?"
#[derive(Debug, PartialEq)]
struct Search {
    /// "Does this image show a vehicle?"
    test: String,
    /// "shows a vehicle"
    claim: String,
    /// "what kind?"
    follow_up: Option<String>,
    /// The question asks "how many of the images".
    counts: bool,
}

impl Search {
    fn parse(question: &str) -> Option<Self> {
        let starts =
            |start: &&str| question.trim().get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start));
        let start = ["which ", "in which ", "what ", "how many "].into_iter().find(starts)?;
        let mut rest = &question.trim()[start.len()..];
        let mut has_subject = false;
        let (mut plain, mut inflected) = loop {
            let (word, after) = rest.trim_start().split_once(' ')?;
            let word = word.to_lowercase();
            rest = after;
            if let Some(verb) =
                VERBS.into_iter().find(|(plain, inflected)| [*plain, *inflected].contains(&word.as_str()))
            {
                break Some(verb).filter(|_| has_subject)?;
            }
            has_subject |= word != "the";
            let is_filler = word.parse::<u8>().is_ok() || FILLERS.split(' ').any(|filler| filler == word);
            if !is_filler && !is_image_word(&word) {
                return None;
            }
        };
        if let Some(object) = rest.strip_prefix("there ") {
            rest = object;
            (plain, inflected) = VERBS[0];
        }
        // A quoted caption is kept whole.
        let quoted = rest.rfind('"').unwrap_or(0);
        let split = [(", and ", 6), (" and wh", 5), (" and how ", 5), ("? ", 2), ("?\n", 2)]
            .into_iter()
            .filter_map(|(mark, length)| Some((quoted + rest[quoted..].find(mark)?, length)))
            .min();
        let (object, follow_up) =
            split.map_or((rest, None), |(at, length)| (&rest[..at], Some(rest[at + length..].trim().to_owned())));
        let object = object.trim_end_matches(['?', '.', ' ']);
        let test = if inflected == "is" {
            format!("Is this image {object}?")
        } else {
            format!("Does this image {plain} {object}?")
        };
        Some(Self { test, claim: format!("{inflected} {object}"), follow_up, counts: start == "how many " })
    }
}

/// A step for a question that has been reworded for its one image.
fn step_alone(images: &[usize], question: &str) -> ChainStep {
    ChainStep::asking(question.replace("{1}", " ").trim().into(), images.iter().copied())
}

impl ChainStep {
    /// A user's own answer outweighs any score.
    fn support(&self) -> f32 {
        match self.yes_odds {
            Some(odds) => odds,
            None if self.answer.trim().to_lowercase().starts_with("yes") => f32::INFINITY,
            None => f32::NEG_INFINITY,
        }
    }
}

impl Walk<'_> {
    pub fn ask_each_image(&mut self, concludes: bool) -> Result<()> {
        let count = self.request.pictures.len();
        let question = in_words(&self.request.question, count);
        let named = mentioned(&question, count);
        if let Some(search) = Search::parse(&question).filter(|_| count > 1 && named.is_empty()) {
            return self.search(&search);
        }
        let alone = self.request.direct().alone_questions();
        if let [(images, reworded)] = &alone[..]
            && images.len() == 1
            && (concludes || count == 1)
        {
            // A question that names only its image keeps its words, and the step renumbers it.
            let is_plain = named == *images || count == 1;
            self.take(
                if is_plain { ChainStep::asking(question, images.clone()) } else { step_alone(images, reworded) },
                false,
            )?;
            self.chain.answer = self.chain.steps[0].answer.clone();
            return Ok(());
        }
        for image in 0..count {
            if self.has_room() {
                self.take(ChainStep::asking(DESCRIBE.into(), [image]), false)?;
            }
        }
        if concludes {
            let prompt = format!("{}\n{question}", findings(&self.chain.steps));
            let settings = self.plain(self.chain.settings.options.max_tokens);
            self.chain.answer = self.answer(&[], &prompt, &settings)?;
        }
        Ok(())
    }

    /// For a question about each image, the final answer is the steps' answers in order. A model that is asked to
    /// combine them drops some.
    pub fn answer_for_each(&mut self, questions: Vec<(Vec<usize>, String)>) -> Result<()> {
        self.answer_in = |_| None;
        let mut answers = Vec::new();
        for (images, question) in questions {
            let is_its_step = |step: &ChainStep| step.images == [images[0] + 1];
            if !self.chain.steps.iter().any(is_its_step) && self.has_room() {
                self.take(step_alone(&images, &question), false)?;
            }
            let found: Vec<&str> =
                self.chain.steps.iter().filter(|step| is_its_step(step)).map(|step| &*step.answer).collect();
            answers.push(format!(
                "Image {}: {}",
                images[0] + 1,
                if found.is_empty() { "(not seen)".into() } else { found.join(" ") }
            ));
        }
        self.chain.answer = answers.join("\n");
        Ok(())
    }

    fn search(&mut self, Search { test, claim, follow_up, counts }: &Search) -> Result<()> {
        for image in 0..self.request.pictures.len() {
            if self.has_room() {
                self.take(ChainStep::asking(test.clone(), [image]), true)?;
            }
        }
        let supported = self.chain.steps.iter().filter(|step| step.support() > 0.0);
        let mut found: Vec<usize> = supported.map(|step| step.images[0]).collect();
        if *counts {
            self.chain.answer = format!("{} of {}.", found.len(), self.chain.steps.len());
        } else if let Some(best) = self.chain.steps.iter().rev().max_by(|a, b| a.support().total_cmp(&b.support())) {
            let image = best.images[0];
            self.chain.answer = if found.is_empty() {
                format!("No image clearly {claim}; the likeliest is image {image}.")
            } else {
                format!("Image {image} {claim}.")
            };
            self.chain.picked = Some(image);
            found = vec![image];
        }
        let Some(follow_up) = follow_up.as_deref().map(capitalised) else { return Ok(()) };
        for image in found {
            if self.has_room() {
                self.take(ChainStep::asking(format!("This image {claim}. {follow_up}"), [image - 1]), false)?;
                self.chain.answer += &format!(" {}", self.chain.steps[self.chain.steps.len() - 1].answer);
            }
        }
        Ok(())
    }
}

#[test]
fn a_which_question_becomes_a_test_of_each_image() {
    let parse = |question| Search::parse(question).map(|search| (search.test, search.follow_up.unwrap_or_default()));
    for (question, test, follow_up) in [
        ("which of these three shows a vehicle, and what kind?", "Does this image show a vehicle?", "what kind?"),
        (
            "Which photo has a cat and a dog? How old are they?",
            "Does this image have a cat and a dog?",
            "How old are they?",
        ),
        (
            "Which image matches the caption \"red, and why? no\"?",
            "Does this image match the caption \"red, and why? no\"?",
            "",
        ),
        ("In which image is there a cup and what is in it?", "Does this image show a cup?", "what is in it?"),
        ("How many of the images show an animal?", "Does this image show an animal?", ""),
        ("Which one is outdoors", "Is this image outdoors?", ""),
    ] {
        assert_eq!(parse(question), Some((test.into(), follow_up.into())));
    }
    for question in [
        "Which animal is larger?",
        "What is different?",
        "Which",
        "Describe them.",
        "What is in the images?",
        "How many are red?",
    ] {
        assert_eq!(parse(question), None);
    }
}
