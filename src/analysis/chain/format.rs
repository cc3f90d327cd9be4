//! A chain as text. Synthesis teaches this form, and the chain asks for it, so a tuned model's steps are followed.

use super::steps::{Chain, ChainStep};
use crate::markers::unescaped;
use crate::method::{FINAL, STEPS_REQUEST};

pub const DESCRIBE: &str = "Describe the image in one sentence.";

pub fn instruction(question: &str) -> String {
    format!("{question}\n{STEPS_REQUEST}")
}

/// A step's start, up to its question.
pub fn opening(number: usize) -> String {
    format!("Step {number}\nQuestion:")
}

impl ChainStep {
    pub fn image_list(&self) -> String {
        self.images.iter().map(usize::to_string).collect::<Vec<_>>().join(", ")
    }
}

pub fn transcript(steps: &[ChainStep]) -> String {
    let step = |(number, step): (usize, &ChainStep)| {
        format!("{} {}\nImages: {}\nAnswer: {}\n", opening(number), step.question, step.image_list(), step.answer)
    };
    (1..).zip(steps).map(step).collect()
}

/// `{2}` as "image 2", since a step shows other images than the whole question does.
pub fn in_words(text: &str, images: usize) -> String {
    (1..=images).fold(unescaped(text), |text, image| text.replace(&format!("{{{image}}}"), &format!("image {image}")))
}

/// What the steps found, for a reader without the images.
pub fn findings(steps: &[ChainStep]) -> String {
    let finding = |step: &ChainStep| {
        let asked = if step.question == DESCRIBE { String::new() } else { format!("{} ", step.question) };
        format!("Image {}: {asked}{}\n", step.image_list(), step.answer)
    };
    steps.iter().map(finding).collect()
}

impl Chain {
    pub fn text(&self) -> String {
        format!("{}{} {}", transcript(&self.steps), FINAL, self.answer)
    }
}
