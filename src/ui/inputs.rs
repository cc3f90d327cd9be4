//! What the user has entered.

use crate::analysis::{Captions, Exchange, ReplyStart, Request, Settings};
use crate::picture::Picture;
use std::collections::BTreeMap;

/// What Undo restores, with the settings.
#[derive(Clone, Default, PartialEq)]
pub struct Inputs {
    pub pictures: Vec<Picture>,
    pub system: Option<String>,
    pub turns: Vec<Exchange>,
    pub prompt: String,
    pub start: ReplyStart,
    /// The forced text came with a data set's row, and goes when the question changes.
    pub borrows_start: bool,
    /// The images that the question is about, where the user has overruled the prompt's references.
    pub asked: Option<Vec<usize>>,
    pub watched: Vec<String>,
    /// The methods that have a row beside the selected one.
    pub methods: Vec<Settings>,
    /// The user's own captions, by the picture's digest.
    pub captions: BTreeMap<[u8; 32], String>,
    /// The user's own merged captions, by both digests.
    pub merged: BTreeMap<[[u8; 32]; 2], String>,
}

impl Inputs {
    /// The places of `captions` are among the request's pictures.
    pub fn of(request: &Request, captions: &[&Captions]) -> Self {
        let Request { pictures, system, turns, prompt, start, .. } = request.clone();
        let own = captions.iter().flat_map(|captions| &captions.own);
        let merged = captions.iter().flat_map(|captions| &captions.merged);
        Self {
            captions: own.map(|(&image, text)| (pictures[image].digest, text.clone())).collect(),
            merged: merged.map(|(pair, text)| (pair.map(|image| pictures[image].digest), text.clone())).collect(),
            pictures,
            system,
            turns,
            prompt,
            start,
            ..Self::default()
        }
    }

    /// By their places among `pictures`.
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
