//! Writes one record: a checked step for each edge of a path, and a question over them all.

use super::checks::{answer_fault, content_words, is_copy, question_fault};
use super::record::{Evidence, Reason, Record};
use super::stages::Writers;
use super::store::{Profile, Relations};
use crate::analysis::{ChainStep, Part, Request, Trace, TraceRequest, findings, first_sentence, mentioned, renumber};
use crate::error::Result;
use crate::method::step_seed;
use crate::picture::Picture;

/// Questions that are tried for an edge before its path ends there.
const TRIES_PER_STEP: usize = 3;

/// A small model writes a question only if it is begun for it. Each start has the images of the edge that it needs.
const QUESTION_STARTS: [(&str, &[usize]); 7] = [
    ("In the first image, what", &[0]),
    ("In the second image, what color", &[1]),
    ("In the first image, where", &[0]),
    ("What is in the first image, and what", &[0, 1]),
    ("In the second image, what", &[1]),
    ("In the first image, what color", &[0]),
    ("In the second image, where", &[1]),
];

fn up_to_question_mark(text: &str) -> Option<&str> {
    text.find('?').map(|at| &text[..=at]).into_iter().chain(first_sentence(text)).min_by_key(|text| text.len())
}

/// The words of an answer that say something beyond the question of `step`.
fn evidence_of(trace: &Trace, step: &ChainStep) -> Vec<Evidence> {
    let asked = content_words(&step.question);
    let mut said_of = None;
    let mut before = String::new();
    let mut evidence = Vec::new();
    for word in trace.words() {
        // A reference has two words, in either order.
        said_of = mentioned(&format!("{before} {}", word.text), trace.images).pop().or(said_of);
        before.clone_from(&word.text);
        if !content_words(&word.text).is_subset(&asked) {
            evidence.push(Evidence {
                source: word.source().map(|image| step.images[image]),
                said_of: said_of.map(|image| step.images[image]),
                loss_nats: word.loss_nats,
                probability: trace.log_probabilities[word.key_token].exp(),
                word: word.text,
            });
        }
    }
    evidence
}

/// What a record is written from.
pub struct Material<'a> {
    pub path: &'a [usize],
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
        let settings = self.settings_for(pictures.len());
        let request = Request { pictures, prompt, settings, ..Request::default() };
        let answer = self.viewer.generate_until(&request.message(), &settings, first_sentence, &self.control)?;
        let reply = self.viewer.split_reply(&answer)?;
        let trace = self.viewer.trace(&TraceRequest::new(&request, &reply, Part::Sources), &self.control)?;
        step.answer = renumber(&answer, step.images.len(), |image| Some(step.images[image] - 1));
        step.method = settings.method;
        step.labels = settings.labels;
        Ok(evidence_of(&trace, step))
    }

    /// The step that follows `earlier`, from one of `QUESTION_STARTS`.
    fn attempt(
        &mut self,
        material: &Material,
        pictures: &[Picture],
        earlier: &[ChainStep],
        start: usize,
    ) -> Result<Attempt> {
        let place = earlier.len();
        let (start, needed) = QUESTION_STARTS[start % QUESTION_STARTS.len()];
        let question = self.write(material.briefing(place, needed), start, up_to_question_mark)?;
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
        let evidence = self.answer(&mut step, pictures)?;
        Ok(Attempt { fault: answer_fault(&step, &evidence, images), step, evidence })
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
        let seed = step_seed(!self.settings.seed, earlier.len());
        let pictures = self.open(material.path)?;
        let mut record = Record { id: earlier.len() + 1, ..Record::default() };
        for place in 0..material.path.len() - 1 {
            let first = step_seed(seed, place) as usize % QUESTION_STARTS.len();
            let mut attempt = self.attempt(material, &pictures, &record.steps, first)?;
            for start in first + 1..first + TRIES_PER_STEP {
                if attempt.fault.is_some() {
                    attempt = self.attempt(material, &pictures, &record.steps, start)?;
                }
            }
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
fn an_answers_new_words_are_traced_to_the_records_images() {
    let pieces = [" The", " first", " image", " has", " red", " cats", ";", " image", " 2", " dogs"];
    let cut = |image: usize, token: usize| {
        let change: Vec<f32> = (0..pieces.len()).map(|at| if at == token { -5.0 } else { 0.0 }).collect();
        serde_json::json!({"image": image, "reader": "reply", "layers": {"start": 0, "end": 1}, "change": change})
    };
    let trace = serde_json::json!({
        "prompt_ids": [], "reply": Vec::from_iter(0..pieces.len()), "log_probabilities": vec![0.0; pieces.len()], "images": 2, "depth": 1,
        "knockouts": [cut(0, 9), cut(1, 4)], "lenses": [], "regions": [], "cut_replies": [],
        "vocabulary": crate::model::Vocabulary { pieces: (0..).zip(pieces.map(Vec::from)).collect(), ..Default::default() },
    });
    let step = ChainStep::asking("What color are the cats?".into(), [1, 2]);
    let evidence = evidence_of(&serde_json::from_value(trace).unwrap(), &step);
    let found: Vec<_> = evidence.iter().map(|word| (word.word.as_str(), word.source, word.said_of)).collect();
    assert_eq!(found, [("red", Some(3), Some(2)), ("dogs", Some(2), Some(3))]);
}
