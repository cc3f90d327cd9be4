//! A chat request with its images, as the question that it asks.

use crate::analysis::{Exchange, Request, Settings};
use crate::dataset::{ChatForm, ChatRequest};
use crate::error::Result;
use crate::picture::Picture;

/// A request's own limit may be a whole context, which a model here would refuse.
const MOST_TOKENS: usize = 1024;

/// How a question was written when it came in. The default is OpenAI's form.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Origin {
    pub form: ChatForm,
    /// The digest of each of the form's images.
    pub digests: Vec<[u8; 32]>,
}

pub struct OpenedRequest {
    /// Its settings are the default ones.
    pub request: Request,
    pub reply: Option<String>,
    pub max_tokens: Option<usize>,
    pub origin: Origin,
    pub notes: Vec<String>,
}

impl OpenedRequest {
    pub fn of(chat: ChatRequest) -> Result<Self> {
        let pictures = chat.pictures()?;
        let origin =
            Origin { digests: pictures.iter().map(|picture| picture.digest).collect(), form: chat.form.clone() };
        let request = Request::of_chat(&chat, pictures, Settings::default());
        Ok(Self {
            request,
            origin,
            reply: chat.reply,
            max_tokens: chat.max_tokens.map(|own| own.min(MOST_TOKENS)),
            notes: chat.notes,
        })
    }
}

impl Request {
    pub fn of_chat(chat: &ChatRequest, pictures: Vec<Picture>, settings: Settings) -> Self {
        let turns = chat.turns.iter().cloned().map(|(question, answer)| Exchange { question, answer }).collect();
        Self { pictures, system: chat.system.clone(), turns, prompt: chat.prompt.clone(), settings, ..Self::default() }
    }
}
