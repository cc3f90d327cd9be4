//! A chat request as OpenAI's, Ollama's or transformers' clients write it. See docs/requests.md.

mod form;
mod messages;
mod request;

pub use form::{ChatForm, Dialect};
pub use request::ChatRequest;
