//! Writes one record: a checked step for each edge of a path, and a question over them all.

use super::checks::{answer_fault, content_words, is_copy, question_fault};
use super::record::{Evidence, Reason, Record};
use super::stages::Writers;
use super::store::{Profile, Relations};
use crate::analysis::{
    ChainStep, Judgement, Request, Trace, Word, capitalised, findings, first_sentence, mentioned, renumber,
};
use crate::error::Result;
use crate::method::step_seed;
use crate::picture::Picture;

/// Questions of the writer's own that are tried for an edge.
const TRIES_PER_STEP: usize = 3;

/// A question's first words, and the images of the edge that it needs.
type Start = (&'static str, &'static [usize]);

/// A small model writes a question only if it is begun for it.
const QUESTION_STARTS: [Start; 7] = [
    ("In the first image, what", &[0]),
    ("In the second image, what color", &[1]),
    ("In the first image, where", &[0]),
    ("What is in the first image, and what", &[0, 1]),
    ("In the second image, what", &[1]),
    ("In the first image, what color", &[0]),
    ("In the second image, where", &[1]),
];

/// The last resort is whole, and assumes nothing.
const PLAIN_QUESTIONS: [Start; 2] =
    [("In the first image, what is the main object?", &[0]), ("In the second image, what is the main object?", &[1])];

/// A step's one image is not "the first", and a small model answers worse if it is called so.
fn without_place(question: &str) -> String {
    question.strip_prefix("In the first image, ").map_or(question.into(), capitalised)
}

fn up_to_question_mark(text: &str) -> Option<&str> {
    text.find('?').map(|at| &text[..=at]).into_iter().chain(first_sentence(text)).min_by_key(|text| text.len())
}

/// What an answer says beyond the question of `step`. Words in a row count as one, since "table" after "wooden" needs
/// no second look.
fn evidence_of(trace: &Trace, judgement: &Judgement, step: &ChainStep) -> Vec<Evidence> {
    let asked = content_words(&step.question);
    let is_new = |word: &Word| !content_words(&word.text).is_subset(&asked);
    let evidence = |run: &[Word]| {
        let strongest = Word::most_telling(run)?;
        let claim = judgement.outline.claim_at(strongest.key_token).filter(|claim| claim.is_part);
        let said_of = claim.map(|claim| claim.images[0]);
        // Words that passed the copy passes are their part's image's, whichever cut costs them most.
        let source = strongest.source().map(|cut| said_of.filter(|_| !strongest.is_leaked()).unwrap_or(cut));
        Some(Evidence {
            words: run.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" "),
            source: source.map(|image| step.images[image]),
            said_of: said_of.map(|image| step.images[image]),
            loss_nats: strongest.loss_nats,
            probability: run.iter().map(|word| trace.log_probabilities[word.key_token].exp()).fold(1.0, f32::min),
        })
    };
    let runs = judgement.words.chunk_by(|a, b| is_new(a) == is_new(b));
    runs.filter(|run| is_new(&run[0])).filter_map(evidence).collect()
}

/// What a record is written from.
pub struct Material<'a> {
    pub path: Vec<usize>,
    pub pictures: Vec<Picture>,
    pub profiles: &'a [Profile],
    pub relations: &'a [Relations],
}

impl Material<'_> {
    /// What the writer is told about the images `needed` of the edge that starts at `place`.
    fn briefing(&self, place: usize, needed: &[usize]) -> String {
        let edge = &self.path[place..place + 2];
        let captions: String =
            needed.iter().map(|&side| format!("Image {}: {}\n", side + 1, self.profiles[edge[side]].overall)).collect();
        if needed.len() == 1 {
            return format!("{captions}Write one short question about the objects in this image.");
        }
        let related = self.relations.iter().find(|related| edge.iter().all(|image| related.pair.contains(image)));
        // Relations were written with the lower-numbered image first.
        let related = renumber(&related.map_or(String::new(), Relations::text), 2, |image| {
            Some(image ^ usize::from(edge[0] > edge[1]))
        });
        format!("{captions}{related}\nWrite one short question about the objects in these two images.")
    }
}

struct Attempt {
    step: ChainStep,
    evidence: Vec<Evidence>,
    fault: Option<Reason>,
}

impl Writers<'_> {
    /// Fills in the answer of `step`, from its own images alone, and traces it.
    fn answer(&mut self, step: &mut ChainStep, pictures: &[Picture]) -> Result<Vec<Evidence>> {
        let (pictures, prompt) = step.alone(pictures);
        let prompt = if pictures.len() == 1 { without_place(&prompt) } else { prompt };
        let settings = self.settings_for(pictures.len());
        let asked = Some((0..pictures.len()).collect());
        let request = Request { pictures, prompt, asked, settings, ..Request::default() };
        let answer =
            self.viewer.generate_until(&request.message(), &request.settings, first_sentence, &self.control)?;
        let reply = self.viewer.split_reply(&answer)?;
        let (trace, judgement) = self.viewer.judge(&request, &reply, &self.control)?;
        step.answer = renumber(&answer, step.images.len(), |image| Some(step.images[image] - 1));
        step.method = request.settings.spec.method;
        step.labels = request.settings.spec.labels;
        Ok(evidence_of(&trace, &judgement, step))
    }

    /// The step that follows `earlier`.
    fn attempt(&mut self, material: &Material, earlier: &[ChainStep], (start, needed): Start) -> Result<Attempt> {
        let place = earlier.len();
        let question = match start.ends_with('?') {
            true => start.to_owned(),
            false => self.write(material.briefing(place, needed), start, up_to_question_mark)?,
        };
        let mut step = ChainStep::asking(
            renumber(&question, 2, |image| Some(place + image)),
            needed.iter().map(|side| place + side),
        );
        let profiles: Vec<&Profile> =
            step.images.iter().map(|image| &material.profiles[material.path[image - 1]]).collect();
        // The path may end after this step.
        let images = place + 2;
        if let Some(fault) = question_fault(&step.question, &profiles, earlier, images) {
            return Ok(Attempt { step, evidence: Vec::new(), fault: Some(fault) });
        }
        let evidence = self.answer(&mut step, &material.pictures)?;
        Ok(Attempt { fault: answer_fault(&step, &evidence, images), step, evidence })
    }

    /// The first attempt that passes, or else the first of all.
    fn step(&mut self, material: &Material, earlier: &[ChainStep], draw: usize) -> Result<Attempt> {
        let own = |offset: usize| QUESTION_STARTS[(draw % QUESTION_STARTS.len() + offset) % QUESTION_STARTS.len()];
        let mut failed = Vec::new();
        for start in (0..TRIES_PER_STEP).map(own).chain([PLAIN_QUESTIONS[draw % PLAIN_QUESTIONS.len()]]) {
            let attempt = self.attempt(material, earlier, start)?;
            if attempt.fault.is_none() {
                return Ok(attempt);
            }
            failed.push(attempt);
        }
        Ok(failed.remove(0))
    }

    /// One question that needs every step. Where the model's leaves one out or adds to them, the steps' own are joined.
    fn compose(&mut self, steps: &[ChainStep], images: usize) -> Result<String> {
        let joined = steps.iter().map(|step| step.question.as_str()).collect::<Vec<_>>().join(" ");
        if steps.len() < 2 {
            return Ok(joined);
        }
        let prompt = format!("{}\nWrite one question that combines all these questions.", findings(steps));
        let question = self.write(prompt, "", up_to_question_mark)?;
        let asks_the_same = question.ends_with('?')
            && content_words(&question) == content_words(&joined)
            && mentioned(&question, images) == mentioned(&joined, images)
            && steps.iter().all(|step| step.question != question);
        Ok(if asks_the_same { question } else { joined })
    }

    /// The path ends at the first edge for which no step passes. If that is its first, the record is dropped.
    pub fn record(&mut self, material: &Material, earlier: &[Record]) -> Result<Record> {
        let seed = step_seed(!self.plan.settings.options.seed, earlier.len());
        let mut record = Record { id: earlier.len() + 1, ..Record::default() };
        for place in 0..material.path.len() - 1 {
            let attempt = self.step(material, &record.steps, step_seed(seed, place) as usize)?;
            if attempt.fault.is_none() || place == 0 {
                record.steps.push(attempt.step);
                record.evidence.push(attempt.evidence);
                record.dropped = attempt.fault;
            }
            if attempt.fault.is_some() {
                break;
            }
        }
        record.images = material.path[..=record.steps.len()].to_vec();
        record.question = self.compose(&record.steps, record.images.len())?;
        // Only these answers have been checked against the images.
        record.answer = record.steps.iter().map(|step| step.answer.as_str()).collect::<Vec<_>>().join(" ");
        record.dropped = record.dropped.or(is_copy(&record, earlier).then_some(Reason::Repeated));
        Ok(record)
    }
}

#[test]
fn an_answers_new_words_are_held_against_the_image_of_their_part() {
    use crate::analysis::written::{Written, request_about};
    let text = " The| first| image| has| red| cats|,| and| image| 2| has| old| dogs";
    // "red" is 5 nats likelier with the second image, and so leaks. "old" loses most without the first, but passes.
    let written = Written::new(text, 2).copying(0, &[("red", -6.0)]).cutting(0, &[("old", -5.0)]);
    let (trace, judgement) = written.judged(&request_about("What color are the cats in the images?", 2));
    let step = ChainStep::asking("What color are the cats?".into(), [1, 2]);
    let evidence = evidence_of(&trace, &judgement, &step);
    let found: Vec<_> = evidence.iter().map(|word| (word.words.as_str(), word.source, word.said_of)).collect();
    assert_eq!(found, [("red", Some(3), Some(2)), ("old dogs", Some(3), Some(3))]);
}
