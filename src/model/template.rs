//! The checkpoint's own chat template.

use crate::error::{Context, Result};
use crate::system::read_file;
use minijinja::{Environment, ErrorKind};
use minijinja::syntax::SyntaxConfig;
use serde_json::{Value, json};
use std::path::Path;
use super::config::Config;

pub struct ChatTemplate {
    environment: Environment<'static>,
    /// `bos_token` and the like.
    tokens: serde_json::Map<String, Value>,
    /// A message is a string, not a list of parts.
    is_text_only: bool,
}

impl ChatTemplate {
    /// `settings` is tokenizer_config.json, whose template is the last resort, as in transformers.
    pub fn load(folder: &Path, settings: &Config, is_text_only: bool) -> Result<Self> {
        let jinja = folder.join("chat_template.jinja");
        let source = if jinja.exists() {
            String::from_utf8_lossy(&read_file(&jinja)?).into_owned()
        } else {
            let source = Config::read_optional(&folder.join("chat_template.json"))?.get("chat_template")?;
            match source {
                Some(source) => source,
                None => {
                    settings.get("chat_template")?.ok_or_else(|| settings.problem("chat_template", "is missing"))?
                }
            }
        };
        // `generation` marks the assistant's text for training, and renders as nothing.
        let source = source
            .replace(" endgeneration ", " endif ")
            .replace("% generation ", "% if true ")
            .replace("%- generation ", "%- if true ");
        let unusable = || format!("cannot use the chat template in {}", folder.display());
        let mut environment = Environment::new();
        environment
            .set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build().context(unusable)?);
        environment.add_function("raise_exception", |message: String| -> Result<String, minijinja::Error> {
            Err(minijinja::Error::new(ErrorKind::InvalidOperation, message))
        });
        environment.add_template_owned("chat", source).context(unusable)?;
        let tokens = settings.value.as_object().into_iter().flatten().filter(|(name, _)| name.ends_with("_token"));
        let tokens =
            tokens.map(|(name, token)| (name.clone(), token.get("content").unwrap_or(token).clone())).collect();
        Ok(Self { environment, tokens, is_text_only })
    }

    /// One user turn, of `images` images and then `text`, up to the start of the reply.
    pub fn render(&self, images: usize, text: &str) -> Result<String> {
        let mut content = vec![json!({"type": "image"}); images];
        content.push(json!({"type": "text", "text": text}));
        let content = if self.is_text_only { json!(text) } else { json!(content) };
        let mut context = self.tokens.clone();
        context.insert("messages".into(), json!([{"role": "user", "content": content}]));
        context.insert("add_generation_prompt".into(), true.into());
        let template = self.environment.get_template("chat");
        template
            .and_then(|template| template.render(minijinja::value::Serde(&context)))
            .context(|| "the model's chat template failed")
    }
}
