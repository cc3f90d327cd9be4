//! A request's conversation and images, and what it holds that the model does not get.

use super::form::{ChatForm, Dialect};
use super::messages::{MessageReader, list};
use crate::dataset::layout::{ANSWER, OUTER_ANSWER};
use crate::dataset::source::Source;
use crate::dataset::text_file::read_text_within;
use crate::error::{Context, Result, fail};
use crate::markers::unescaped;
use crate::picture::Picture;
use crate::web::shown_address;
use serde_json::{Value, json};
use std::path::Path;

const MAX_FILE_MEGABYTES: u64 = 500;
const MESSAGES_KEYS: [&str; 4] = ["messages", "input", "conversation", "prompt"];
const LENGTH_POINTERS: [&str; 5] =
    ["/max_completion_tokens", "/max_tokens", "/max_new_tokens", "/max_output_tokens", "/options/num_predict"];
/// Fields that change an answer, and that only a server knows how to apply.
const SERVERS_FIELDS: [&str; 6] = ["tools", "response_format", "format", "stop", "logit_bias", "mm_processor_kwargs"];

#[derive(Clone)]
pub struct ChatRequest {
    pub system: Option<String>,
    /// The earlier questions, each with its answer. A question places images as `{1}`, `{2}`.
    pub turns: Vec<(String, String)>,
    pub prompt: String,
    /// An answer to the prompt, if the last message is one.
    pub reply: Option<String>,
    pub images: Vec<Source>,
    pub max_tokens: Option<usize>,
    pub form: ChatForm,
    /// What is left out, as sentences.
    pub notes: Vec<String>,
}

/// A log or a batch file holds each request under a key of its own.
fn unwrapped(json: &Value) -> &Value {
    ["body", "request"].iter().map(|key| &json[key]).find(|inner| inner.is_object()).unwrap_or(json)
}

/// The messages of `body`, and their key.
fn messages_of(body: &Value) -> Option<(&'static str, &[Value])> {
    let places = MESSAGES_KEYS.iter().map(|&key| (key, list(&body[key]))).chain([("messages", list(body))]);
    places.into_iter().find(|(_, messages)| messages.first().is_some_and(|first| first["role"].is_string()))
}

fn is_generation(body: &Value) -> bool {
    body["model"].is_string() && body["prompt"].is_string() && body["images"].is_array()
}

impl ChatRequest {
    pub fn is_one(json: &Value) -> bool {
        messages_of(unwrapped(json)).is_some() || is_generation(unwrapped(json))
    }

    /// Whether `json` is a request, and no data set's row with its right answer.
    pub fn is_unanswered(json: &Value) -> bool {
        let body = unwrapped(json);
        let ends_in_an_answer = messages_of(body).is_some_and(|(_, all)| all[all.len() - 1]["role"] == "assistant");
        // A log may keep the server's `response`, which is no right answer.
        let is_answer = |key: &&str| *key != "response" || json.get("model").is_none() && body == json;
        let has_answer =
            OUTER_ANSWER.split('|').chain(ANSWER.split('|')).filter(is_answer).any(|key| !json[key].is_null());
        Self::is_one(json) && !ends_in_an_answer && !has_answer
    }

    pub fn json_in(path: &Path) -> Result<Value> {
        let text = read_text_within(path, MAX_FILE_MEGABYTES, "a request")?;
        serde_json::from_str(&text)
            .map_err(|cause| {
                let is_log = text.lines().next().is_some_and(|line| serde_json::from_str::<Value>(line).is_ok());
                if is_log { "it holds several; give a log to `leakscope eval`".into() } else { cause.to_string() }
            })
            .context(|| format!("{} is not one request in JSON", path.display()))
    }

    pub fn read(path: &Path) -> Result<Self> {
        let folder = path.parent().unwrap_or(path);
        Self::of(&Self::json_in(path)?, folder).context(|| format!("cannot use the request {}", path.display()))
    }

    /// The images' paths are relative to `folder`.
    pub fn of(json: &Value, folder: &Path) -> Result<Self> {
        let body = unwrapped(json);
        let generation;
        let mut beside = list(&body["images"]);
        let (messages_key, messages) = match messages_of(body) {
            Some(found) => found,
            None if is_generation(body) => {
                generation =
                    [json!({"role": "user", "content": body["prompt"], "images": std::mem::take(&mut beside)})];
                ("prompt", &generation[..])
            }
            None => fail!("it has no `messages` with a role and a content each; see docs/requests.md"),
        };
        if body["continue_final_message"] == true {
            fail!("it has the model continue its last message; remove that message and continue_final_message");
        }
        let mut reader = MessageReader { folder, unplaced: beside.iter().collect(), images: Vec::new(), dialect: None };
        let mut request = Self::without_messages(body, messages_key);
        for (message, number) in messages.iter().zip(1..) {
            request.add(message, &mut reader).context(|| format!("message {number}"))?;
        }
        if !reader.unplaced.is_empty() && !reader.images.is_empty() {
            fail!("it places only some of its `images`; give each an <image> or a part, or none");
        }
        let unplaced = Vec::from_iter(reader.unplaced.drain(..));
        reader.with_images("", &unplaced, "<image>", Dialect::ListAndMarkers)?;
        (request.images, request.form.images) = reader.images.into_iter().unzip();
        request.form.dialect =
            if is_generation(body) { Dialect::OllamaGenerate } else { reader.dialect.unwrap_or_default() };
        request.finished()
    }

    fn without_messages(body: &Value, messages_key: &'static str) -> Self {
        let length = LENGTH_POINTERS.iter().find_map(|at| body.pointer(at)?.as_u64().filter(|&tokens| tokens > 0));
        let is_set = |key: &&str| !body[key].is_null() && body[key] != json!([]);
        let unapplied: Vec<&str> = SERVERS_FIELDS.into_iter().filter(is_set).collect();
        let mut notes = Vec::new();
        if !unapplied.is_empty() {
            notes
                .push(format!("The request's {} is not applied, so your own answer may differ.", unapplied.join(", ")));
        }
        if ["/temperature", "/options/temperature"]
            .iter()
            .any(|at| body.pointer(at).and_then(Value::as_f64) > Some(0.0))
        {
            notes.push("The request's temperature is not applied: the model's likeliest answer is checked.".into());
        }
        let mut fields = body.as_object().cloned();
        // They are written anew, in their places.
        for (key, value) in fields.iter_mut().flatten() {
            if [messages_key, "images", "system", "instructions"].contains(&key.as_str()) {
                value.take();
            }
        }
        Self {
            system: body["system"].as_str().or(body["instructions"].as_str()).map(String::from),
            turns: Vec::new(),
            prompt: String::new(),
            reply: None,
            images: Vec::new(),
            max_tokens: length.map(|tokens| tokens as usize),
            form: ChatForm { fields, messages_key, ..ChatForm::default() },
            notes,
        }
    }

    /// Messages of one role that follow each other are joined.
    fn add(&mut self, message: &Value, reader: &mut MessageReader) -> Result<()> {
        let role = message["role"].as_str().unwrap_or_default().to_lowercase();
        let images_before = reader.images.len();
        let text = reader.message(message)?;
        if role != "user" && reader.images.len() > images_before {
            fail!("it is the {role}'s, and holds an image; move that to one of the user's messages");
        }
        let join = |earlier: &mut String, text: &str| {
            *earlier = if earlier.is_empty() { text.into() } else { format!("{earlier}\n{text}") }
        };
        match role.as_str() {
            "system" | "developer" if self.prompt.is_empty() => {
                join(self.system.get_or_insert_default(), &unescaped(&text))
            }
            "system" | "developer" => fail!("it is a system prompt after a question; move it to the start"),
            "assistant" if self.prompt.is_empty() => {
                self.notes.push("The assistant's greeting before the first question is left out.".into())
            }
            "assistant" => join(self.reply.get_or_insert_default(), &unescaped(&text)),
            "user" => {
                self.turns.extend(self.reply.take().map(|answer| (std::mem::take(&mut self.prompt), answer)));
                join(&mut self.prompt, &text);
            }
            _ => fail!("its role is {role:?}; keep only the system's, the user's and the assistant's messages"),
        }
        Ok(())
    }

    fn finished(mut self) -> Result<Self> {
        if self.images.is_empty() {
            fail!("it has no image, so nothing can leak; give a request with images");
        }
        // Images that no question places go before the first one anyway.
        let all: String = (1..=self.images.len()).map(|number| format!("{{{number}}}")).collect();
        let first = self.turns.first_mut().map_or(&mut self.prompt, |(question, _)| question);
        if let Some(rest) = first.strip_prefix(&all).filter(|rest| !rest.trim().is_empty()) {
            *first = rest.into();
        }
        self.reply.take_if(|reply| reply.trim().is_empty());
        Ok(self)
    }

    /// The addresses of its images on the web, as they may be shown.
    pub fn web_addresses(&self) -> Vec<String> {
        let address =
            |image: &Source| if let Source::Web { address, .. } = image { Some(shown_address(address)) } else { None };
        self.images.iter().filter_map(address).collect()
    }

    pub fn allow_fetching(&mut self) {
        for image in &mut self.images {
            if let Source::Web { is_allowed, .. } = image {
                *is_allowed = true;
            }
        }
    }

    pub fn pictures(&self) -> Result<Vec<Picture>> {
        let only = |(image, number): (&Source, usize)| match <[Picture; 1]>::try_from(image.pictures()?) {
            Ok([picture]) => Ok(picture),
            Err(pages) => fail!("its image {number} has {} pages or frames; give each as an image", pages.len()),
        };
        self.images.iter().zip(1..).map(only).collect()
    }
}
