//! What the user has entered.

use crate::analysis::{Captions, Exchange, PartImage, ReplyStart, Request};
use crate::chat::Origin;
use crate::method::MethodSpec;
use crate::model::OtherModel;
use crate::picture::Picture;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The picture, or the pair of pictures, that a caption describes.
#[derive(Clone, Copy)]
pub enum CaptionOf {
    Picture([u8; 32]),
    Pair([[u8; 32]; 2]),
}

/// What Undo restores, with the settings.
#[derive(Clone, Default, PartialEq)]
pub struct Inputs {
    pub pictures: Vec<Picture>,
    pub system: Option<String>,
    pub turns: Vec<Exchange>,
    pub prompt: String,
    /// The form of the chat request that was opened, which a fix is written in.
    pub origin: Arc<Origin>,
    pub start: ReplyStart,
    /// The forced text came with a data set's row, and goes when the question changes.
    pub borrows_start: bool,
    /// The images that the question is about, where the user has overruled the prompt's references.
    pub asked: Option<Vec<usize>>,
    pub part_images: Vec<PartImage>,
    /// The two images of the leakage score, from 0, if the user chose them.
    pub pair: Option<[usize; 2]>,
    pub watched: Vec<String>,
    /// The methods that have a row beside the selected one.
    pub methods: Vec<MethodSpec>,
    /// The second model, whose plain answer has a row too.
    pub other_model: Option<OtherModel>,
    /// The user's own captions, by the picture's digest.
    pub captions: BTreeMap<[u8; 32], String>,
    /// The user's own merged captions, by both digests.
    pub merged: BTreeMap<[[u8; 32]; 2], String>,
}

impl Inputs {
    /// The places of `captions` are among the request's pictures.
    pub fn of(request: &Request, captions: &[&Captions]) -> Self {
        let Request { pictures, system, turns, prompt, asked, part_images, start, .. } = request.clone();
        let own = captions.iter().flat_map(|captions| &captions.own);
        let merged = captions.iter().flat_map(|captions| &captions.merged);
        Self {
            captions: own.map(|(&image, text)| (pictures[image].digest, text.clone())).collect(),
            merged: merged.map(|(pair, text)| (pair.map(|image| pictures[image].digest), text.clone())).collect(),
            pictures,
            system,
            turns,
            prompt,
            asked,
            part_images,
            start,
            ..Self::default()
        }
    }

    /// The chosen pair while it is there, or else the first two images.
    pub fn pair(&self) -> [usize; 2] {
        self.pair.filter(|pair| pair.iter().all(|&image| image < self.pictures.len())).unwrap_or([0, 1])
    }

    /// Drops what belonged to the question before it was edited.
    pub fn forget_last_question(&mut self) {
        self.asked = None;
        self.part_images.clear();
        self.start.tokens.clear();
        if std::mem::take(&mut self.borrows_start) {
            self.start.text.clear();
        }
    }

    /// In a conversation, new images belong to the question that is being typed.
    pub fn add_pictures(&mut self, pictures: Vec<Picture>) {
        let before = self.pictures.len();
        self.pictures.extend(pictures);
        if !self.turns.is_empty() && before > 0 {
            let places: String = (before + 1..=self.pictures.len()).map(|number| format!("{{{number}}}")).collect();
            let last_place = format!("{{{before}}}");
            self.prompt.insert_str(self.prompt.find(&last_place).map_or(0, |at| at + last_place.len()), &places);
        }
    }

    /// In a conversation, the other images stay in their turns.
    pub fn remove_picture(&mut self, image: usize) {
        let (count, is_conversation) = (self.pictures.len(), !self.turns.is_empty());
        self.pictures.remove(image);
        let questions = self.turns.iter_mut().map(|turn| &mut turn.question).chain([&mut self.prompt]);
        for question in questions.filter(|_| is_conversation) {
            *question = question.replace(&format!("{{{}}}", image + 1), "");
            for number in image + 2..=count {
                *question = question.replace(&format!("{{{number}}}"), &format!("{{{}}}", number - 1));
            }
        }
    }

    /// Makes the prompt and `answer` an earlier turn.
    pub fn follow_up(&mut self, answer: &str) {
        // The chat template writes the space that a reply starts with.
        self.turns.push(Exchange { question: std::mem::take(&mut self.prompt), answer: answer.trim().to_owned() });
        self.start = ReplyStart::default();
    }

    /// Drops the turn `index` and those after it, and makes its question the prompt again.
    pub fn return_to_turn(&mut self, index: usize) {
        if let Some(turn) = self.turns.drain(index..).next() {
            self.prompt = turn.question;
        }
    }

    /// Without an `image`, the part is about the one that it names.
    pub fn set_part_image(&mut self, part: String, image: Option<usize>) {
        self.part_images.retain(|own| own.part != part);
        self.part_images.extend(image.map(|image| PartImage { part, image }));
    }

    pub fn set_caption(&mut self, subject: CaptionOf, text: Option<String>) {
        match (subject, text) {
            (CaptionOf::Picture(digest), Some(text)) => self.captions.insert(digest, text),
            (CaptionOf::Picture(digest), None) => self.captions.remove(&digest),
            (CaptionOf::Pair(digests), Some(text)) => self.merged.insert(digests, text),
            (CaptionOf::Pair(digests), None) => self.merged.remove(&digests),
        };
    }

    /// The user's captions, by their places among `pictures`.
    pub fn captions_of(&self, pictures: &[Picture]) -> Captions {
        let is_written = |text: &&String| !text.trim().is_empty();
        let own = |(image, picture): (usize, &Picture)| {
            Some((image, self.captions.get(&picture.digest).filter(is_written)?.clone()))
        };
        let merged = |([first, second], text): (&[[u8; 32]; 2], &String)| {
            // From both ends, since one picture may stand twice.
            let first = pictures.iter().position(|picture| picture.digest == *first)?;
            let second = pictures.iter().rposition(|picture| picture.digest == *second)?;
            Some(([first, second], Some(text).filter(is_written)?.clone()))
        };
        Captions {
            own: pictures.iter().enumerate().filter_map(own).collect(),
            merged: self.merged.iter().filter_map(merged).collect(),
        }
    }
}
