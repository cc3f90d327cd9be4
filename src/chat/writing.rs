//! A question as request JSON, in the form that one came in.

use super::opened::Origin;
use super::sending::Sending;
use crate::dataset::Dialect;
use crate::error::Result;
use crate::model::{Part, Role, Turn};
use crate::picture::Picture;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

impl Origin {
    /// An image stays as it was written. Any other is embedded, without its file's metadata.
    fn image(&self, picture: &Picture) -> Result<Value> {
        if let Some(index) = self.digests.iter().position(|digest| *digest == picture.digest) {
            return Ok(self.form.images[index].clone());
        }
        let file = picture.bare_file()?;
        let kind = if file.starts_with(b"\x89PNG") { "png" } else { "jpeg" };
        let digits = BASE64_STANDARD.encode(file);
        let address = format!("data:image/{kind};base64,{digits}");
        Ok(match self.form.dialect {
            Dialect::OpenAi => json!({"type": "image_url", "image_url": {"url": address}}),
            Dialect::Responses => json!({"type": "input_image", "image_url": address}),
            Dialect::Transformers => json!({"type": "image", "image": address}),
            Dialect::ListAndParts | Dialect::ListAndMarkers => address.into(),
            Dialect::Ollama | Dialect::OllamaGenerate => digits.into(),
        })
    }

    /// `images` are those of the conversation's places.
    fn message(&self, Turn { role, parts }: &Turn, images: &[Value]) -> Value {
        let dialect = self.form.dialect;
        let parts = Vec::from_iter(parts.iter().filter(|part| **part != Part::Text(String::new())));
        let with_markers = |parts: &[&Part], marker: &str| -> String {
            parts.iter().map(|part| if let Part::Text(text) = part { text } else { marker }).collect()
        };
        let own: Vec<&Value> = parts
            .iter()
            .filter_map(|part| if let Part::Image(place) = part { Some(&images[*place]) } else { None })
            .collect();
        let mut message = json!({"role": role.to_string()});
        message["content"] = match dialect {
            Dialect::Ollama | Dialect::OllamaGenerate => {
                let leading = parts.iter().take_while(|part| matches!(part, Part::Image(_))).count();
                with_markers(&parts[if leading == own.len() { leading } else { 0 }..], "[img]").into()
            }
            Dialect::ListAndMarkers => with_markers(&parts, "<image>").into(),
            Dialect::OpenAi | Dialect::Responses if *role != Role::User => with_markers(&parts, "").into(),
            _ => {
                let text_type = if dialect == Dialect::Responses { "input_text" } else { "text" };
                // Some servers put a line break between two parts of text.
                let runs = parts.chunk_by(|a, b| matches!((a, b), (Part::Text(_), Part::Text(_))));
                let part = |run: &[&Part]| match run[0] {
                    Part::Text(_) => json!({"type": text_type, "text": with_markers(run, "")}),
                    Part::Image(_) if dialect == Dialect::ListAndParts => json!({"type": "image"}),
                    Part::Image(place) => images[*place].clone(),
                };
                runs.map(part).collect()
            }
        };
        if matches!(dialect, Dialect::Ollama | Dialect::OllamaGenerate) && !own.is_empty() {
            message["images"] = json!(own);
        }
        message
    }

    pub fn messages(&self, sending: &Sending) -> Result<Vec<Value>> {
        let images: Vec<Value> = sending.pictures.iter().map(|picture| self.image(picture)).collect::<Result<_>>()?;
        Ok(sending.conversation.turns.iter().map(|turn| self.message(turn, &images)).collect())
    }

    /// The whole request, with the other fields that came in.
    pub fn write(&self, sending: &Sending) -> Result<Value> {
        let form = &self.form;
        let messages = self.messages(sending)?;
        let mut body = match &form.fields {
            Some(fields) => Value::Object(fields.clone()),
            None if self.digests.is_empty() => json!({}),
            None => return Ok(messages.into()),
        };
        match (form.dialect, &messages[..]) {
            (Dialect::OllamaGenerate, [system @ .., question]) if system.len() < 2 => {
                body["system"] = system.first().map_or(Value::Null, |system| system["content"].clone());
                body["prompt"] = question["content"].clone();
                body["images"] = question["images"].clone();
            }
            (Dialect::OllamaGenerate, _) => body["messages"] = messages.into(),
            _ => body[if form.fields.is_some() { form.messages_key } else { "messages" }] = messages.into(),
        }
        if matches!(form.dialect, Dialect::ListAndParts | Dialect::ListAndMarkers) {
            let placed = sending.conversation.placed_images().into_iter();
            body["images"] = placed.map(|place| self.image(&sending.pictures[place])).collect::<Result<_>>()?;
        }
        if let Some(fields) = body.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        Ok(body)
    }
}
