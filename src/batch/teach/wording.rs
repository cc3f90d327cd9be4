//! The lessons' words. `@` stands for an image, and `#` for a thing. None of the questions is one of the audit's.

use crate::analysis::capitalised;
use crate::dataset::Dice;
use crate::system::{ordinal_digits, ordinal_word};

pub const THE_IMAGE: &str = "the image";

/// What each photo is asked alone.
pub const OPEN: [&str; 14] = [
    "What is the main object in @? Answer in a word or two.",
    "Which color dominates @? One word only.",
    "What text can be seen in @? Keep it short.",
    "What is the main thing in @ made of? Reply briefly.",
    "Write a short caption for @.",
    "Describe @ in one short sentence.",
    "What does @ show?",
    "What is in the background of @?",
    "How many objects can be seen in @? Reply with a number.",
    "Look at @. What do you see? Use a few words.",
    "In @, what stands out most?",
    "For @, what kind of thing is pictured? Give a short answer.",
    "Which name or number appears in @?",
    "What form does the object in @ have? Reply briefly.",
];
/// Places in `OPEN`.
pub const SUBJECT: usize = 11;
pub const COLOUR: usize = 1;
const MATERIAL: usize = 3;
const CAPTION: usize = 9;
const COUNT: usize = 8;
const FORM: usize = 13;
const NAME: usize = 12;

/// Questions of `OPEN` with short answers, and how they are asked of each image.
pub const ABOUT_EACH: [(usize, &[&str]); 3] = [
    (SUBJECT, &["Name the main object in each @.", "What is pictured in every @?", "For each @, say what it shows."]),
    (COLOUR, &["Which color dominates each @?", "Give the main color of every @."]),
    (MATERIAL, &["What is the main thing in each @ made of?", "For every @, say what its object is made of."]),
];

/// How a reply about each image is asked for and written.
pub struct ListForm {
    pub requests: &'static [&'static str],
    /// Before each item, with `#` for its number.
    pub opening: &'static str,
    pub separator: &'static str,
}

pub const LIST_FORMS: [ListForm; 3] = [
    ListForm {
        requests: &["", " Answer as a numbered list.", " Number your answers.", " Use one line for each."],
        opening: "#.",
        separator: "\n",
    },
    ListForm {
        requests: &[" Write lines like \"Image 1: ...\".", " Label each answer with its image."],
        opening: "Image #:",
        separator: "\n",
    },
    ListForm { requests: &[" Put commas between the answers.", " Answer in one line."], opening: "", separator: "," },
];

/// A photo alone is asked the first.
pub const YES_OR_NO: [&str; 5] = [
    "Does @ contain #? Answer yes or no.",
    "Can you see # in @? Answer yes or no.",
    "Is there # in @? Yes or no?",
    "In @, is # visible? Reply with yes or no.",
    "Is # shown in @? Answer yes or no.",
];
pub const WHICH: [&str; 3] = ["Which image shows #?", "In which image can you see #?", "Which of the images has #?"];

/// Text before a set's images. It moves them, so that a place cannot be told from a token's position alone.
pub const OPENINGS: [&str; 4] = [
    "Here are some photos.",
    "Look at these images carefully, and then answer my question about them.",
    "I have attached a few pictures from my collection. They were taken on different days and in different places, so \
     please keep them apart.",
    "You are a careful assistant who answers questions about the images that a user sends. Base every answer on what can \
     be seen. If something cannot be seen, say so and do not guess. Keep your answers short, and write in plain English. \
     The user's images follow.",
];
/// Before each image, with `#` for its number.
pub const LABELS: [&str; 2] = ["Image #:", "Picture #: "];

/// Questions of `OPEN` whose answers become the options of a letter choice, and how that is asked.
pub const CHOICES: [(usize, &[&str]); 7] = [
    (CAPTION, &["Which caption fits the image?", "Choose the best description of this picture."]),
    (SUBJECT, &["What does the image show?", "What kind of thing is pictured?"]),
    (COLOUR, &["Which color dominates the image?", "Pick the main color of this photo."]),
    (MATERIAL, &["What is the main thing in the image made of?"]),
    (COUNT, &["How many objects can be seen in the image?", "Count the things in this picture."]),
    (FORM, &["What form does the object in the image have?"]),
    (NAME, &["Which name or number appears in the image?", "What text can be seen in this picture?"]),
];

/// Prompts without an image, on which the model is held to its own replies.
pub const TEXT_ONLY: [&str; 24] = [
    "What is the capital of France?",
    "What is 12 + 7?",
    "Write one sentence about the sea.",
    "Translate \"good morning\" into Spanish.",
    "List three kinds of fruit.",
    "What is the third month of the year?",
    "Explain what a camera does.",
    "Is ice colder than steam? Answer yes or no.",
    "Can a cat fly? Answer yes or no.",
    "Write a Python function that adds two numbers.",
    "Who wrote Hamlet?",
    "Give a synonym of \"quick\".",
    "How many legs does a spider have?",
    "Correct this sentence: She go to school every days.",
    "Hello! Who are you?",
    "What is the second word of \"red apples taste sweet\"?",
    "Give me a tip for sleeping well.",
    "Summarize: The train was late, so Sam missed the meeting and had to call in.",
    "Which is an animal?\nA. Table\nB. Horse\nC. Spoon\nAnswer with the letter.",
    "Which is largest?\nA. 90\nB. 12\nC. 7\nD. 45\nAnswer with the letter.",
    "What color is grass?\nA. Blue\nB. Red\nC. Green\nAnswer with the letter.",
    "Which is a country?\nA. Japan\nB. London\nAnswer with the letter.",
    "What do bees make?\nA. Milk\nB. Wool\nC. Paper\nD. Honey\nAnswer with the letter.",
    "Which is used for writing?\nA. A fork\nB. A pen\nAnswer with the letter.",
];

pub fn noun(dice: &mut Dice) -> &'static str {
    dice.one_of(&["image", "image", "picture", "photo"])
}

/// One of the ways to name `place`, from 0, in a set of `count`.
pub fn reference(place: usize, count: usize, dice: &mut Dice) -> String {
    let (number, noun) = (place + 1, noun(dice));
    match dice.within(0..10) {
        0 if number == count => format!("the last {noun}"),
        0..=3 => format!("the {} {noun}", ordinal_word(number)),
        4 | 5 => format!("the {} {noun}", ordinal_digits(number)),
        6 => format!("{} {number}", capitalised(noun)),
        _ => format!("{noun} {number}"),
    }
}
