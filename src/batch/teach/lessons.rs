//! The lessons of each step: one set of photos with questions about its places, and prompts that must not change.

use super::asking::Answered;
use super::notes::Notes;
use super::plan::TeachPlan;
use super::wording::{ABOUT_EACH, LABELS, LIST_FORMS, OPEN, OPENINGS, WHICH, YES_OR_NO, noun, reference};
use crate::analysis::{centred, cosine};
use crate::dataset::Dice;
use crate::error::{Result, fail};
use crate::model::{Checkpoint, Part};
use crate::system::ordinal_word;
use crate::training::{Reference, Target};

/// A yes or a no is clear if it holds this share of the two words' probability.
const CLEAR_SHARE: f32 = 0.7;
/// The weight of a reply that we wrote, whose many fixed tokens would otherwise drown the others.
const WRITTEN_WEIGHT: f32 = 0.3;
/// The weight of a yes, a no or a letter, which has the whole answer in one token or few.
const SHORT_WEIGHT: f32 = 3.0;
const SHORT_TOKENS: usize = 3;
/// The further weight of the prompts that must not change.
const HELD_WEIGHT: f32 = 2.0;
const HELD_LETTERS: usize = 2;
/// A set has at least this many open questions.
const FEWEST_OPEN: usize = 4;
/// With chains, one joins every so many steps.
const STEPS_TO_A_CHAIN: usize = 4;

#[derive(Clone)]
pub struct Lesson {
    pub photos: Vec<usize>,
    /// It places every photo, in their order.
    pub question: Vec<Part>,
    /// Its end counts bytes of the last part of the question.
    pub reference: Option<Reference>,
    pub reply_start: String,
    pub reply: Vec<Target>,
    pub weight: f32,
}

impl Lesson {
    pub fn written(photos: Vec<usize>, question: Vec<Part>, reply: Vec<Target>) -> Self {
        Self { photos, question, reference: None, reply_start: String::new(), reply, weight: WRITTEN_WEIGHT }
    }
}

pub struct Syllabus<'a> {
    plan: &'a TeachPlan,
    notes: &'a Notes,
    checkpoint: &'a Checkpoint,
    photos: Vec<usize>,
    /// Of each of `photos`, without their mean.
    embeddings: Vec<Vec<f32>>,
    chains: Vec<Lesson>,
}

/// Photos, and the text among them that every question about them starts with.
struct Set {
    photos: Vec<usize>,
    parts: Vec<Part>,
}

impl Set {
    fn plain(photos: Vec<usize>) -> Self {
        Self { parts: (0..photos.len()).map(Part::Image).collect(), photos }
    }

    fn asked(&self, question: String, reply: Vec<Target>, weight: f32) -> Lesson {
        let question = self.parts.iter().cloned().chain([Part::Text(question)]).collect();
        Lesson { weight, ..Lesson::written(self.photos.clone(), question, reply) }
    }

    fn asked_about(&self, place: usize, wording: &str, alone: &Answered, weight: f32, dice: &mut Dice) -> Lesson {
        let (before, after) = wording.split_once('@').unwrap_or_default();
        let opening = before.to_owned() + &reference(place, self.photos.len(), dice);
        let reference = Some(Reference { place, end: opening.len() });
        Lesson { reference, ..self.asked(opening + after, alone.reply.clone(), weight) }
    }
}

/// The prompt just as it was asked, so that the model is held to its own distributions.
fn unchanged(photo: Option<usize>, answered: &Answered) -> Lesson {
    let lesson = Set::plain(Vec::from_iter(photo)).asked(
        answered.prompt.clone(),
        answered.reply.clone(),
        if answered.reply.len() <= SHORT_TOKENS { SHORT_WEIGHT } else { 1.0 } * HELD_WEIGHT,
    );
    Lesson { reply_start: answered.reply_start.clone(), ..lesson }
}

/// `pieces` as a whole reply, each with the place that it speaks of.
pub fn written_reply(checkpoint: &Checkpoint, pieces: &[(String, Option<usize>)]) -> Result<Vec<Target>> {
    let conventions = checkpoint.family.conventions();
    let mut reply = Vec::new();
    for (index, (text, place)) in pieces.iter().enumerate() {
        let text =
            if index == 0 { format!("{}{}", conventions.leading_space, text.trim_start()) } else { text.clone() };
        let tokens = checkpoint.tokenizer.encode(&text)?;
        reply.extend(tokens.into_iter().map(|token| Target { place: *place, ..Target::certain(token) }));
    }
    reply.extend(checkpoint.tokenizer.control_id(conventions.stop_token).map(Target::certain));
    Ok(reply)
}

impl<'a> Syllabus<'a> {
    pub fn new(plan: &'a TeachPlan, notes: &'a Notes, checkpoint: &'a Checkpoint, chains: Vec<Lesson>) -> Result<Self> {
        let photos = notes.readable_photos();
        if let Some(cause) =
            notes.answers.iter().find_map(|own| own.error.as_ref()).filter(|_| photos.len() < plan.images.most)
        {
            fail!("only {} of the photos can be read, too few for sets of {}: {cause}", photos.len(), plan.images.most);
        }
        let embeddings = centred(&Vec::from_iter(photos.iter().map(|&photo| &notes.answers[photo].embedding[..])));
        Ok(Self { plan, notes, checkpoint, photos, embeddings, chains })
    }

    /// They follow from the seed and `step` alone, so a run resumes with the same ones.
    pub fn lessons(&self, step: usize) -> Result<Vec<Lesson>> {
        let dice = &mut Dice::new(&format!("{} step {step}", self.plan.seed));
        let set = self.set(dice);
        let mut lessons = self.open_questions(&set, dice);
        lessons.extend(self.about_things(&set, dice)?);
        lessons.extend(self.about_each(&set, dice)?);
        lessons.extend(self.unchanged(set.photos[0], dice));
        if step.is_multiple_of(STEPS_TO_A_CHAIN) && !self.chains.is_empty() {
            lessons.push(self.chains[step / STEPS_TO_A_CHAIN % self.chains.len()].clone());
        }
        Ok(lessons)
    }

    /// The largest size comes more often, since only it has the last places. A third of the sets are of look-alikes.
    fn set(&self, dice: &mut Dice) -> Set {
        let sizes = self.plan.images;
        let count = if dice.within(0..3) == 0 { sizes.most } else { dice.within(sizes.fewest..sizes.most + 1) };
        let mut candidates = Vec::from_iter(0..self.photos.len());
        if dice.within(0..3) == 0 {
            let centre = &self.embeddings[dice.one_of(&candidates)];
            let likeness = Vec::from_iter(self.embeddings.iter().map(|own| cosine(own, centre)));
            candidates.sort_by(|&a, &b| likeness[b].total_cmp(&likeness[a]));
            candidates.truncate(2 * count);
        }
        let mut set = Set::plain(dice.some_of(candidates, count).into_iter().map(|own| self.photos[own]).collect());
        if dice.within(0..10) == 0 {
            let label = dice.one_of(&LABELS);
            let labelled = |place: usize| {
                [Part::Text(label.replace('#', &(place + 1).to_string())), Part::Image(place), Part::Text("\n".into())]
            };
            set.parts = (0..count).flat_map(labelled).collect();
        }
        if dice.within(0..5) == 0 {
            set.parts.insert(0, Part::Text(format!("{}\n", dice.one_of(&OPENINGS))));
        }
        set
    }

    /// Each place gets the one of two drawn questions whose answer tells its photo from more of the others.
    fn open_questions(&self, set: &Set, dice: &mut Dice) -> Vec<Lesson> {
        let count = set.photos.len();
        let lesson = |index: usize| {
            let place = index % count;
            let answer = |photo: usize, question: usize| &self.notes.answers[photo].open[question];
            let alike = |&question: &usize| {
                let own = &answer(set.photos[place], question).text;
                set.photos.iter().filter(|&&photo| answer(photo, question).text == *own).count()
            };
            let question = dice.some_of(0..OPEN.len(), 2).into_iter().min_by_key(alike).unwrap_or_default();
            set.asked_about(place, OPEN[question], answer(set.photos[place], question), 1.0, dice)
        };
        (0..count.max(FEWEST_OPEN)).map(lesson).collect()
    }

    /// `None` unless the photo alone gets a clear yes or a clear no.
    fn shows(&self, photo: usize, thing: usize) -> Option<bool> {
        let likely = &self.notes.choices[photo].things[thing].reply.first()?.likely;
        let [yes, no] = ["yes", "no"].map(|word| {
            let is_word =
                |token: u32| self.checkpoint.tokenizer.vocabulary.text(token).trim().eq_ignore_ascii_case(word);
            likely.iter().filter(|(token, _)| is_word(*token)).map(|(_, probability)| probability).sum::<f32>()
        });
        (yes.max(no) > CLEAR_SHARE * (yes + no)).then_some(yes > no)
    }

    /// A yes and a no about things that the set has both for, and "which image" about one that only one photo shows.
    fn about_things(&self, set: &Set, dice: &mut Dice) -> Result<Vec<Lesson>> {
        let count = set.photos.len();
        let places = |thing: usize| {
            let with =
                |answer| Vec::from_iter((0..count).filter(|&at| self.shows(set.photos[at], thing) == Some(answer)));
            Some((thing, [with(true), with(false)])).filter(|(_, both)| both.iter().all(|own| !own.is_empty()))
        };
        let telling = Vec::from_iter((0..self.notes.things.len()).filter_map(places));
        let mut lessons = Vec::new();
        for (thing, both) in dice.some_of(&telling, count / 3 + 1) {
            let wording = dice.one_of(&YES_OR_NO).replace('#', &self.notes.things[*thing]);
            for places in both {
                let place = dice.one_of(places);
                lessons.push(set.asked_about(
                    place,
                    &wording,
                    &self.notes.choices[set.photos[place]].things[*thing],
                    SHORT_WEIGHT,
                    dice,
                ));
            }
        }
        let unique = telling.iter().filter(|(_, [yes, no])| yes.len() == 1 && no.len() == count - 1);
        for (thing, [yes, _]) in dice.some_of(unique, 1) {
            let reply = written_reply(self.checkpoint, &[(format!("The {} image.", ordinal_word(yes[0] + 1)), None)])?;
            lessons.push(set.asked(
                dice.one_of(&WHICH).replace('#', &self.notes.things[*thing]),
                reply,
                WRITTEN_WEIGHT,
            ));
        }
        Ok(lessons)
    }

    /// A list with a part for each photo, if some question has a short answer for all of them.
    fn about_each(&self, set: &Set, dice: &mut Dice) -> Result<Option<Lesson>> {
        let words = |(question, wordings): (usize, &'static [&'static str])| {
            let all = set.photos.iter().map(|&photo| self.notes.answers[photo].words(question));
            Some((wordings, all.collect::<Option<Vec<_>>>()?))
        };
        let Some((wordings, words)) = dice.some_of(ABOUT_EACH.into_iter().filter_map(words), 1).pop() else {
            return Ok(None);
        };
        let form = &LIST_FORMS[dice.within(0..LIST_FORMS.len())];
        let mut pieces = Vec::new();
        for (place, words) in words.into_iter().enumerate() {
            let separator = if place == 0 { "" } else { form.separator };
            pieces.push((format!("{separator}{}", form.opening.replace('#', &(place + 1).to_string())), None));
            pieces.push((format!(" {words}"), Some(place)));
        }
        pieces.retain(|(text, _)| !text.is_empty());
        let question = dice.one_of(wordings).replace('@', noun(dice)) + dice.one_of(form.requests);
        Ok(Some(set.asked(question, written_reply(self.checkpoint, &pieces)?, WRITTEN_WEIGHT)))
    }

    /// `photo` stands first in the set, so these cost only their own words.
    fn unchanged(&self, photo: usize, dice: &mut Dice) -> Vec<Lesson> {
        let (answers, choices) = (&self.notes.answers[photo], &self.notes.choices[photo]);
        let about_photo = [(&answers.open, 1), (&choices.things, 1), (&choices.letters, HELD_LETTERS)]
            .map(|(all, count)| dice.some_of(all, count));
        let mut lessons = Vec::from_iter(about_photo.concat().into_iter().map(|own| unchanged(Some(photo), own)));
        lessons.extend(dice.some_of(&self.notes.text_only, 1).into_iter().map(|own| unchanged(None, own)));
        lessons
    }
}
