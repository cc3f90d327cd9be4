//! What the model says about each photo alone, which the lessons are made of. Both of its rounds resume.

use super::asking::{Answered, answer_all};
use super::plan::TeachPlan;
use super::wording::{CHOICES, COLOUR, OPEN, SUBJECT, TEXT_ONLY, THE_IMAGE, YES_OR_NO};
use crate::analysis::{Session, Wording};
use crate::batch::Pace;
use crate::batch::journal::{Stage, check_unfinished};
use crate::control::Control;
use crate::dataset::Dice;
use crate::error::{Result, fail};
use crate::picture::Picture;
use crate::system::without_folders_in;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::slice::from_ref;

pub const NOTE_FILES: [&str; 2] = ["answers.jsonl", "choices.jsonl"];
/// Photos that go through the model together.
const PHOTOS_AT_ONCE: usize = 12;
const REPLY_TOKENS: usize = 20;
const LETTER_TOKENS: usize = 3;
const LETTER_QUESTIONS: usize = 12;
const OPTION_WORDS: usize = 6;
const MOST_SUBJECTS: usize = 26;
const MOST_COLOURS: usize = 6;
const MOST_WORDS: usize = 3;

/// The first round, on one photo.
#[derive(Default, Serialize, Deserialize)]
pub struct Answers {
    /// Why the photo cannot be read. It is then left out.
    pub error: Option<String>,
    pub embedding: Vec<f32>,
    /// To each of `OPEN`.
    pub open: Vec<Answered>,
}

/// The second round, whose questions are made of all photos' answers.
#[derive(Default, Serialize, Deserialize)]
pub struct Choices {
    /// Whether it shows each of `Notes::things`.
    pub things: Vec<Answered>,
    pub letters: Vec<Answered>,
}

pub struct Notes {
    /// By photo.
    pub answers: Vec<Answers>,
    pub choices: Vec<Choices>,
    /// What some photos are said to show, as in "a cat".
    pub things: Vec<String>,
    pub text_only: Vec<Answered>,
}

impl Answers {
    /// The answer to a question of `OPEN`, if it is only a few words.
    pub fn words(&self, question: usize) -> Option<&str> {
        let text = self.open.get(question)?.text.trim_end_matches('.');
        let is_plain = text.chars().all(|letter| letter.is_alphanumeric() || " -'".contains(letter));
        (is_plain && (1..=MOST_WORDS).contains(&text.split_whitespace().count())).then_some(text)
    }
}

/// Why each photo that is left out cannot be read.
pub fn bad_photos(answers: &[Answers]) -> Vec<String> {
    answers.iter().filter_map(|own| own.error.as_deref().map(without_folders_in)).collect()
}

fn with_article(noun: &str) -> String {
    match noun {
        _ if noun.ends_with('s') || ["a ", "an ", "the "].iter().any(|article| noun.starts_with(article)) => {
            noun.into()
        }
        _ if noun.starts_with(['a', 'e', 'i', 'o', 'u']) => format!("an {noun}"),
        _ => format!("a {noun}"),
    }
}

fn things(answers: &[Answers], seed: u64) -> Vec<String> {
    let some = |question: usize, most: usize| {
        let named = BTreeSet::from_iter(answers.iter().filter_map(|own| own.words(question)).map(str::to_lowercase));
        Dice::new(&format!("{seed} things {question}")).some_of(named, most).into_iter()
    };
    let colours = some(COLOUR, MOST_COLOURS).map(|colour| format!("something {colour}"));
    some(SUBJECT, MOST_SUBJECTS).map(|subject| with_article(&subject)).chain(colours).collect()
}

/// A letter choice about `photo`, whose options are photos' answers to one question. Half lack its own answer: where the
/// model is sure of a letter, training can move the letters' logits far before the loss shows it.
fn letter_question(photo: usize, answers: &[Answers], dice: &mut Dice) -> String {
    let (question, wordings) = dice.one_of(&CHOICES);
    let option = |answers: &Answers| {
        let words = answers.open.get(question)?.text.split_whitespace().take(OPTION_WORDS);
        Some(Vec::from_iter(words).join(" ").trim_end_matches('.').to_owned())
    };
    let own = option(&answers[photo]).unwrap_or_default();
    let others = BTreeSet::from_iter(answers.iter().filter_map(option).filter(|other| *other != own));
    let count = dice.within(2..5);
    let mut options = dice.some_of(others, count);
    if options.len() < count || dice.within(0..2) == 0 {
        options.truncate(count - 1);
        options.insert(dice.within(0..options.len() + 1), own);
    }
    Wording::default().choice(dice.one_of(wordings), &options)
}

struct Asker<'a> {
    session: &'a mut Session,
    plan: &'a TeachPlan,
    control: Control,
}

impl Asker<'_> {
    /// For each picture, its answers to the `count` questions that `question` makes of its index and their number.
    fn ask(
        &mut self,
        pictures: &[&Picture],
        count: usize,
        max_tokens: usize,
        question: impl Fn(usize, usize) -> Answered,
    ) -> Result<Vec<Vec<Answered>>> {
        let mut by_picture = vec![Vec::new(); pictures.len()];
        for number in 0..count {
            let questions = pictures.iter().enumerate().map(|(index, &own)| (from_ref(own), question(index, number)));
            let answers =
                answer_all(self.session, questions.collect(), &self.plan.settings(max_tokens), &self.control)?;
            by_picture.iter_mut().zip(answers).for_each(|(all, answer)| all.push(answer));
        }
        Ok(by_picture)
    }

    fn answers(&mut self, paths: &[PathBuf]) -> Result<Vec<Answers>> {
        let opened = Vec::from_iter(paths.iter().map(|path| Picture::reopen(path)));
        let question = |_, number: usize| Answered::to(OPEN[number].replace('@', THE_IMAGE));
        let mut open =
            self.ask(&Vec::from_iter(opened.iter().flatten()), OPEN.len(), REPLY_TOKENS, question)?.into_iter();
        let answers = |picture: &Result<Picture>| match picture {
            Err(error) => Ok(Answers { error: Some(error.to_string()), ..Answers::default() }),
            Ok(picture) => {
                let embedding = self.session.embedding(picture, self.plan.detail, &self.control)?;
                Ok(Answers { error: None, embedding, open: open.next().unwrap_or_default() })
            }
        };
        opened.iter().map(answers).collect()
    }

    fn choices(
        &mut self,
        photos: std::ops::Range<usize>,
        answers: &[Answers],
        things: &[String],
    ) -> Result<Vec<Choices>> {
        let is_readable = |photo: &usize| answers[*photo].error.is_none();
        let asked = Vec::from_iter(photos.clone().filter(is_readable));
        let pictures =
            asked.iter().map(|&photo| Picture::reopen(&self.plan.photos.paths[photo])).collect::<Result<Vec<_>>>()?;
        let pictures = Vec::from_iter(&pictures);
        let shows = |_, thing: usize| Answered::to(YES_OR_NO[0].replace('@', THE_IMAGE).replace('#', &things[thing]));
        let shown = self.ask(&pictures, things.len(), 1, shows)?;
        let (seed, prefix) = (self.plan.seed, self.session.checkpoint().family.conventions().answer_prefix);
        let choice = |index: usize, number: usize| {
            let mut dice = Dice::new(&format!("{seed} letters {} {number}", asked[index]));
            let reply_start = if number.is_multiple_of(2) { prefix.into() } else { String::new() };
            Answered { reply_start, ..Answered::to(letter_question(asked[index], answers, &mut dice)) }
        };
        let letters = self.ask(&pictures, LETTER_QUESTIONS, LETTER_TOKENS, choice)?;
        let mut choices = shown.into_iter().zip(letters).map(|(things, letters)| Choices { things, letters });
        Ok(photos.map(|photo| is_readable(&photo).then(|| choices.next()).flatten().unwrap_or_default()).collect())
    }
}

/// Goes on with `stage` until it has an entry for each of `photos`.
fn fill<T: Serialize + serde::de::DeserializeOwned>(
    mut stage: Stage<T>,
    name: &str,
    photos: usize,
    control: &Control,
    mut entries: impl FnMut(std::ops::Range<usize>) -> Result<Vec<T>>,
) -> Result<Vec<T>> {
    let mut pace = Pace { stage: name, done: 0, total: photos, since: None };
    while stage.entries.len() < photos {
        pace.done = stage.entries.len();
        let next = pace.done..photos.min(pace.done + PHOTOS_AT_ONCE);
        pace.next_row(control)?;
        entries(next)?.into_iter().try_for_each(|entry| stage.push(entry))?;
    }
    Ok(stage.entries)
}

impl Notes {
    /// Asks what the journals in `folder` still lack.
    pub fn take(session: &mut Session, plan: &TeachPlan, folder: &Path, control: &Control) -> Result<Self> {
        let [answers_file, choices_file] = NOTE_FILES.map(|name| folder.join(name));
        let (paths, mut asker) = (&plan.photos.paths, Asker { session, plan, control: control.quiet() });
        let answers = fill(Stage::resume(&answers_file)?, "Asking about photo", paths.len(), control, |photos| {
            check_unfinished(&answers_file, &choices_file)?;
            asker.answers(&paths[photos])
        })?;
        let things = things(&answers, plan.seed);
        let choices =
            fill(Stage::resume(&choices_file)?, "Asking yes or no about photo", paths.len(), control, |photos| {
                asker.choices(photos, &answers, &things)
            })?;
        let is_whole = |(answers, choices): (&Answers, &Choices)| {
            let counts = [answers.open.len(), choices.things.len(), choices.letters.len()];
            answers.error.is_some() || counts == [OPEN.len(), things.len(), LETTER_QUESTIONS]
        };
        if answers.len() > paths.len() || !answers.iter().zip(&choices).all(is_whole) {
            fail!("the files in {} do not fit each other; start again in another folder", folder.display());
        }
        let prompts = TEXT_ONLY.iter().map(|&prompt| (&[][..], Answered::to(prompt))).collect();
        let text_only = answer_all(asker.session, prompts, &plan.settings(REPLY_TOKENS), &asker.control)?;
        Ok(Self { answers, choices, things, text_only })
    }

    pub fn bad_photos(&self) -> Vec<String> {
        bad_photos(&self.answers)
    }

    pub fn readable_photos(&self) -> Vec<usize> {
        (0..self.answers.len()).filter(|&photo| self.answers[photo].error.is_none()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn letter_questions_have_distinct_options_with_and_without_the_photos_own_answer() {
        let said = |text: &str| Answered { text: text.into(), ..Answered::default() };
        let photo = |text| Answers { open: vec![said(text); OPEN.len()], ..Answers::default() };
        let mut answers = Vec::from(["Cat.", "Dog.", "Dog", "Cat", "Fox.", "A red\nhen.", "Pig."].map(photo));
        answers.push(Answers { error: Some("unreadable".into()), ..Answers::default() });
        let mut seen = BTreeSet::new();
        for draw in 0..100 {
            let question = letter_question(0, &answers, &mut Dice::new(&draw.to_string()));
            let options = Vec::from_iter(question.lines().filter_map(|line| Some(line.split_once(". ")?.1)));
            assert!(options.iter().all(|own| ["Cat", "Dog", "Fox", "A red hen", "Pig"].contains(own)), "{question}");
            assert_eq!(BTreeSet::from_iter(&options).len(), options.len(), "{question}");
            seen.insert((options.len(), options.contains(&"Cat")));
        }
        assert_eq!(seen, (2..=4).flat_map(|count| [(count, false), (count, true)]).collect());
    }
}
