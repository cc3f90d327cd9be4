//! How a request was written, so that another can be written in the same way.

use serde_json::{Map, Value};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Dialect {
    /// Messages of parts, with `image_url`.
    #[default]
    OpenAi,
    /// The same under `input`, with `input_text` and `input_image`.
    Responses,
    /// Messages of parts, with `image`.
    Transformers,
    /// Messages of text, each with its `images`.
    Ollama,
    /// One `prompt`, with its `system` and its `images`.
    OllamaGenerate,
    /// The `images` stand beside the messages, whose empty parts place them.
    ListAndParts,
    /// The same, with `<image>` in their text.
    ListAndMarkers,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ChatForm {
    pub dialect: Dialect,
    /// The request's other fields, such as `model`. `None` for a bare list of messages.
    pub fields: Option<Map<String, Value>>,
    /// The field that held the messages.
    pub messages_key: &'static str,
    /// Each image as it was written, in order.
    pub images: Vec<Value>,
}
