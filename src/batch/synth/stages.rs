//! What the models are asked in each stage.

use super::checks::{content_words, fault};
use super::record::Record;
use super::store::{Connection, Profile, Relations};
use crate::analysis::{ChainStep, Message, Session, Settings, findings, first_sentence, mentioned, renumber};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::method::step_seed;
use crate::picture::Picture;
use std::path::PathBuf;

const SENTENCE_TOKENS: usize = 48;
/// A small model writes a question only if it is begun for it. The seed picks among these.
const QUESTION_STARTS: [&str; 6] = [
    "In the first image, what",
    "In the second image, what",
    "In the first image, what color",
    "In the second image, where",
    "Do both images",
    "Which image",
];

/// These connect no objects.
const COLOURS: &str = "red orange yellow green blue purple pink brown black white gray grey";

pub struct Writers<'a> {
    pub viewer: &'a mut Session,
    pub writer: Option<&'a mut Session>,
    pub images: &'a [PathBuf],
    pub settings: Settings,
    pub control: Control,
}

fn up_to_question_mark(text: &str) -> Option<&str> {
    text.find('?').map(|at| &text[..=at]).into_iter().chain(first_sentence(text)).min_by_key(|text| text.len())
}

impl Writers<'_> {
    fn look(&mut self, pictures: &[Picture], prompt: &str) -> Result<String> {
        let settings = Settings { max_tokens: SENTENCE_TOKENS, ..self.settings };
        self.viewer.generate_until(&Message::plain(None, pictures, prompt), &settings, first_sentence, &self.control)
    }

    fn write(&mut self, prompt: String, start: &str, wanted: fn(&str) -> Option<&str>) -> Result<String> {
        let session = self.writer.as_deref_mut().unwrap_or(self.viewer);
        let reply_start = if start.is_empty() { String::new() } else { session.reply_opening(start) };
        let message = Message { reply_start: &reply_start, ..Message::plain(None, &[], &prompt) };
        let rest = session.generate_until(
            &message,
            &Settings { max_tokens: SENTENCE_TOKENS, ..self.settings },
            wanted,
            &self.control,
        )?;
        Ok(format!("{start} {rest}").trim().to_owned())
    }

    fn open(&self, images: &[usize]) -> Result<Vec<Picture>> {
        images.iter().map(|&image| Picture::open(&self.images[image])).collect()
    }

    /// An unreadable image is noted, and takes no further part.
    pub fn profile(&mut self, image: usize) -> Result<Profile> {
        let pictures = match self.open(&[image]) {
            Err(Error::Failed(cause)) => return Ok(Profile { error: Some(cause), ..Profile::default() }),
            pictures => pictures?,
        };
        Ok(Profile {
            overall: self.look(&pictures, "Describe the image in one sentence.")?,
            background: self.look(&pictures, "What is in the background?")?,
            attributes: self.look(&pictures, "Describe the color and shape of the main objects in one sentence.")?,
            interactions: self
                .look(&pictures, "Describe where the main objects are and what they are doing, in one sentence.")?,
            embedding: self.viewer.embedding(&pictures[0], self.settings.detail, &self.control)?,
            error: None,
        })
    }

    pub fn connect(&mut self, pair: [usize; 2], similarity: f64, profiles: &[Profile]) -> Result<Connection> {
        let [first, second] = pair.map(|image| profiles[image].text());
        let shared: Vec<String> = content_words(&first)
            .intersection(&content_words(&second))
            .filter(|word| !COLOURS.split(' ').any(|colour| colour == *word))
            .cloned()
            .collect();
        let question = format!(
            "Image 1: {first}\nImage 2: {second}\nDo the two images show the same kind of object, or related events?"
        );
        let yes_odds = self.writer.as_deref_mut().unwrap_or(self.viewer).yes_or_no(
            None,
            &[],
            &question,
            &self.settings,
            &self.control,
        )?;
        // A small model's yes or no alone is close to chance, so the profiles' own words count too.
        let connected = shared.len() >= if yes_odds > 0.0 { 1 } else { 3 };
        Ok(Connection { pair, similarity, yes_odds, shared, connected })
    }

    pub fn relate(&mut self, pair: [usize; 2]) -> Result<Relations> {
        let pictures = self.open(&pair)?;
        Ok(Relations {
            pair,
            temporal: self
                .look(&pictures, "What changed from the first image to the second? Answer in one sentence.")?,
            spatial: self.look(&pictures, "How are the objects arranged in the two images? Answer in one sentence.")?,
            semantic: self.look(&pictures, "What do the two images have in common? Answer in one sentence.")?,
        })
    }

    /// One question that needs every step, and its answer. Where the model's leaves a step out, the steps' own are joined.
    fn compose(&mut self, steps: &[ChainStep], images: usize) -> Result<(String, String)> {
        if steps.len() > 1 {
            let found = findings(steps);
            let question = self.write(
                format!("{found}\nWrite one question that combines all these questions."),
                "",
                up_to_question_mark,
            )?;
            let covers = |step: &ChainStep| {
                !content_words(&question).is_disjoint(&content_words(&step.question))
                    && mentioned(&step.question, images)
                        .iter()
                        .all(|image| mentioned(&question, images).contains(image))
            };
            if question.ends_with('?') && steps.iter().all(|step| covers(step) && step.question != question) {
                let answer = self.write(format!("{found}\n{question}"), "", first_sentence)?;
                return Ok((question, answer));
            }
        }
        let joined = |text: fn(&ChainStep) -> &str| steps.iter().map(text).collect::<Vec<_>>().join(" ");
        Ok((joined(|step| &step.question), joined(|step| &step.answer)))
    }

    /// A sub-question and its answer for each edge of `path`, and one question over them all.
    pub fn record(
        &mut self,
        path: &[usize],
        profiles: &[Profile],
        relations: &[Relations],
        earlier: &[Record],
    ) -> Result<Record> {
        let seed = step_seed(!self.settings.seed, earlier.len());
        let start = |draw: usize| QUESTION_STARTS[step_seed(seed, draw) as usize % QUESTION_STARTS.len()];
        let mut record = Record { id: earlier.len() + 1, images: path.to_vec(), ..Record::default() };
        let pictures = self.open(path)?;
        for (place, edge) in path.windows(2).enumerate() {
            let related = relations.iter().find(|related| edge.iter().all(|image| related.pair.contains(image)));
            // Relations were written with the lower-numbered image first.
            let related = renumber(&related.map_or(String::new(), Relations::text), 2, |image| {
                Some(image ^ usize::from(edge[0] > edge[1]))
            });
            let first = &profiles[edge[0]].overall;
            let second = &profiles[edge[1]].overall;
            let prompt = format!(
                "Image 1: {first}\nImage 2: {second}\n{related}\nWrite one short question about the objects in these two images."
            );
            let question = self.write(prompt, start(place), up_to_question_mark)?;
            let mut question = renumber(&question, 2, |image| Some(place + image));
            if path.len() > 2 && mentioned(&question, path.len()).is_empty() {
                question = format!("Look at image {} and image {}. {question}", place + 1, place + 2);
            }
            // A question that names one image needs only that one.
            let named = mentioned(&question, path.len());
            let images =
                if named == [place] || named == [place + 1] { vec![named[0] + 1] } else { vec![place + 1, place + 2] };
            let mut step = ChainStep { question, images, method: self.settings.method, ..ChainStep::default() };
            let (own, question) = step.alone(&pictures);
            step.answer = renumber(&self.look(&own, &question)?, own.len(), |image| Some(step.images[image] - 1));
            record.steps.push(step);
        }
        let (question, answer) = self.compose(&record.steps, path.len())?;
        record.question = question;
        record.answer = answer;
        let evidence: Vec<String> = path.iter().map(|&image| profiles[image].text()).collect();
        record.dropped = fault(&record, &evidence.join(" "), earlier);
        Ok(record)
    }
}
