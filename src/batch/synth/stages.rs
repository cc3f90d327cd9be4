//! What the models are asked about the images and their pairs.

use super::checks::{are_connected, content_words};
use super::store::{Connection, Profile, Relations, SynthPlan};
use crate::analysis::{Message, Session, Settings, first_sentence};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::method::{Method, MethodSpec};
use crate::picture::Picture;

const SENTENCE_TOKENS: usize = 48;

/// Shared colours connect no objects.
const COLOURS: &str = "red orange yellow green blue purple pink brown black white gray grey";

pub struct Writers<'a> {
    pub viewer: &'a mut Session,
    pub writer: Option<&'a mut Session>,
    pub plan: &'a SynthPlan,
    pub control: Control,
}

impl Writers<'_> {
    /// Several images are labelled and decoded with order contrast, which keeps a small model from mixing them up.
    pub fn settings_for(&self, images: usize) -> Settings {
        let plain = self.plan.settings.with_length(SENTENCE_TOKENS);
        if images > 1 { plain.with_spec(MethodSpec::of(Method::Contrast).with_labels(true)) } else { plain }
    }

    fn look(&mut self, pictures: &[Picture], prompt: &str) -> Result<String> {
        let settings = self.settings_for(pictures.len());
        self.viewer.generate_until(&Message::plain(None, pictures, prompt), &settings, first_sentence, &self.control)
    }

    pub fn write(&mut self, prompt: String, start: &str, wanted: fn(&str) -> Option<&str>) -> Result<String> {
        let session = self.writer.as_deref_mut().unwrap_or(self.viewer);
        let reply_start = if start.is_empty() { String::new() } else { session.reply_opening(start) };
        let message = Message { reply_start: &reply_start, ..Message::plain(None, &[], &prompt) };
        let settings = self.plan.settings.with_length(SENTENCE_TOKENS);
        let rest = session.generate_until(&message, &settings, wanted, &self.control)?;
        Ok(format!("{start} {rest}").trim().to_owned())
    }

    pub fn open(&self, images: &[usize]) -> Result<Vec<Picture>> {
        images.iter().map(|&image| Picture::reopen(&self.plan.photos.paths[image])).collect()
    }

    /// An unreadable image is noted, and takes no further part.
    pub fn profile(&mut self, image: usize) -> Result<Profile> {
        let pictures = match Picture::open(&self.plan.photos.paths[image]) {
            Err(Error::Failed(cause)) => return Ok(Profile { error: Some(cause), ..Profile::default() }),
            picture => [picture?],
        };
        Ok(Profile {
            overall: self.look(&pictures, "Describe the image in one sentence.")?,
            background: self.look(&pictures, "What is in the background?")?,
            attributes: self.look(&pictures, "Describe the color and shape of the main objects in one sentence.")?,
            interactions: self
                .look(&pictures, "Describe where the main objects are and what they are doing, in one sentence.")?,
            embedding: self.viewer.embedding(&pictures[0], self.plan.settings.options.detail, &self.control)?,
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
        let session = self.writer.as_deref_mut().unwrap_or(self.viewer);
        let yes_odds = session.yes_or_no(None, &[], &question, &self.plan.settings, &self.control)?;
        let connected = are_connected(pair.map(|image| &profiles[image]), &shared, yes_odds > 0.0);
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
}
