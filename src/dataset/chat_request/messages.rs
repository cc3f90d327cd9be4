//! From a request's messages to text in which `{1}` and `{2}` place their images.

use super::form::Dialect;
use crate::dataset::source::{Source, is_web_address};
use crate::dataset::table::Cell;
use crate::error::{Result, fail};
use crate::markers::escaped;
use crate::picture::MAX_PICTURES;
use serde_json::Value;
use std::collections::VecDeque;
use std::path::Path;

/// Where the parts of any dialect hold an image.
const IMAGE_POINTERS: [&str; 6] = ["/image_url/url", "/image_url", "/image", "/url", "/path", "/base64"];

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub struct MessageReader<'a> {
    /// What paths are relative to.
    pub folder: &'a Path,
    /// The images beside the messages that none has placed yet.
    pub unplaced: VecDeque<&'a Value>,
    /// Each image so far, with how it was written.
    pub images: Vec<(Source, Value)>,
    /// What the first image showed.
    pub dialect: Option<Dialect>,
}

impl MessageReader<'_> {
    /// Takes the next image, and gives the text that places it.
    fn place(&mut self, written: &Value, dialect: Dialect) -> Result<String> {
        let number = self.images.len() + 1;
        if number > MAX_PICTURES {
            fail!("its images are over the limit of {MAX_PICTURES}; remove some");
        }
        let mut held = [written].into_iter().chain(IMAGE_POINTERS.iter().filter_map(|at| written.pointer(at)));
        let Some(text) = held.find_map(Value::as_str) else {
            fail!("its image {number} has no data; give it as a path, a URL or base64");
        };
        let source = match text.trim() {
            address if is_web_address(address) => Source::Web { address: address.into(), is_allowed: false },
            other => match Source::of(&Cell::Text(other.into()), &format!("image {number}"), self.folder)? {
                Source::Embedded { bytes, .. } => Source::Embedded { name: format!("embedded-{number}"), bytes },
                file => file,
            },
        };
        self.images.push((source, written.clone()));
        self.dialect.get_or_insert(dialect);
        Ok(format!("{{{number}}}"))
    }

    /// `text`, in which each `marker` places one of `images`. Those without a marker stand before it.
    pub fn with_images(&mut self, text: &str, images: &[&Value], marker: &str, dialect: Dialect) -> Result<String> {
        let pieces: Vec<&str> = text.splitn(images.len() + 1, marker).collect();
        let before = std::iter::repeat_n("", images.len() + 1 - pieces.len());
        let mut placed = String::new();
        for (index, piece) in before.chain(pieces).enumerate() {
            if index > 0 {
                placed += &self.place(images[index - 1], dialect)?;
            }
            placed += &escaped(piece);
        }
        Ok(placed)
    }

    fn text(&mut self, text: &str) -> Result<String> {
        let marked = text.matches("<image>").count().min(self.unplaced.len());
        let images: Vec<&Value> = self.unplaced.drain(..marked).collect();
        self.with_images(text, &images, "<image>", Dialect::ListAndMarkers)
    }

    fn part(&mut self, part: &Value) -> Result<String> {
        let has_data = IMAGE_POINTERS.iter().any(|at| part.pointer(at).is_some_and(Value::is_string));
        let kind = part["type"].as_str().or(has_data.then_some("image")).or(part.get("text").and(Some("text")));
        match (kind, part.as_str().or(part["text"].as_str())) {
            (None | Some("text" | "input_text" | "output_text"), Some(text)) => self.text(text),
            (Some("image"), _) if !has_data && let Some(listed) = self.unplaced.pop_front() => {
                self.place(listed, Dialect::ListAndParts)
            }
            (Some("image"), _) => self.place(part, Dialect::Transformers),
            (Some("image_url"), _) => self.place(part, Dialect::OpenAi),
            (Some("input_image"), _) => self.place(part, Dialect::Responses),
            (kind, _) => fail!(
                "a part of the type {} is neither an image nor has a text; remove it, or give it as one of those",
                kind.unwrap_or("none")
            ),
        }
    }

    pub fn message(&mut self, message: &Value) -> Result<String> {
        if !list(&message["tool_calls"]).is_empty() {
            fail!("a message calls a tool, which cannot be checked; remove it and the tool's reply");
        }
        let own: Vec<&Value> = list(&message["images"]).iter().collect();
        match &message["content"] {
            Value::String(text) if own.is_empty() => self.text(text),
            Value::Array(parts) if own.is_empty() => parts.iter().map(|part| self.part(part)).collect(),
            text @ (Value::String(_) | Value::Null) if !own.is_empty() => {
                self.with_images(text.as_str().unwrap_or_default(), &own, "[img]", Dialect::Ollama)
            }
            _ => fail!("a message's content must be a text, or a list of parts with no `images` beside it"),
        }
    }
}
