//! The checkpoint's own chat template.

use super::config::{Config, short_digest};
use super::conversation::Role;
use super::python_methods;
use crate::error::{Context, Result};
use crate::system::read_file;
use minijinja::Environment;
use minijinja::syntax::SyntaxConfig;
use serde_json::{Value, json};
use std::path::Path;

const THINKING_TAGS: [&str; 4] = ["think", "thinking", "thought", "reasoning"];

/// One message: `leading_images` images, and then `text`.
pub struct TemplateTurn {
    pub role: Role,
    pub leading_images: usize,
    pub text: String,
    /// The template takes it as a string, not as a list of parts.
    pub is_string: bool,
}

impl TemplateTurn {
    /// A turn to try a template with.
    fn question() -> Self {
        Self { role: Role::User, leading_images: 1, text: "?".into(), is_string: false }
    }

    fn message(&self) -> Value {
        let mut parts = vec![json!({"type": "image"}); self.leading_images];
        parts.push(json!({"type": "text", "text": self.text}));
        let content = if self.is_string { json!(self.text) } else { json!(parts) };
        json!({"role": self.role.to_string(), "content": content})
    }
}

pub struct ChatTemplate {
    environment: Environment<'static>,
    /// `bos_token` and the like.
    tokens: serde_json::Map<String, Value>,
    pub digest: String,
    /// The model would reason before it answers, and `render` keeps it from that.
    pub closes_thinking: bool,
}

/// The template, from the places that transformers tries, in its order. tokenizer_config.json is the last resort.
pub fn template_source(folder: &Path) -> Result<Option<String>> {
    if let Some(source) = Config::read_optional(&folder.join("processor_config.json"))?.get("chat_template")? {
        return Ok(Some(source));
    }
    let jinja = folder.join("chat_template.jinja");
    if jinja.exists() {
        // Python writes the line ends of its system, and reads them back as they were.
        return Ok(Some(String::from_utf8_lossy(&read_file(&jinja)?).replace("\r\n", "\n")));
    }
    for name in ["chat_template.json", "tokenizer_config.json"] {
        let settings = Config::read_optional(&folder.join(name))?;
        let mut named = settings.value["chat_template"].as_array().into_iter().flatten();
        let source = match named.find(|entry| entry["name"] == "default") {
            Some(entry) => entry["template"].as_str().map(String::from),
            None => settings.get("chat_template")?,
        };
        if source.is_some() {
            return Ok(source);
        }
    }
    Ok(None)
}

/// `generation` marks the assistant's text for training, and renders as nothing.
fn without_generation_tags(source: &str) -> String {
    let plain = |rest: &str| match rest.split_once("%}").map(|(tag, _)| tag.trim_matches(['-', '+', ' '])) {
        Some("generation") => rest.replacen("generation", "if true", 1),
        Some("endgeneration") => rest.replacen("endgeneration", "endif", 1),
        _ => rest.to_owned(),
    };
    source.split("{%").map(plain).collect::<Vec<_>>().join("{%")
}

/// If `prompt` ends in a tag such as `<think>`, the block is closed empty, as Qwen's templates do to turn thinking off.
fn with_thinking_closed(prompt: String) -> String {
    let opened = prompt.trim_end();
    let tag = opened.strip_suffix('>').and_then(|start| start.rsplit_once('<')).map(|(_, tag)| tag);
    match tag.filter(|tag| THINKING_TAGS.contains(tag)) {
        Some(tag) => format!("{opened}\n\n</{tag}>\n\n"),
        None => prompt,
    }
}

impl ChatTemplate {
    /// `settings` is tokenizer_config.json.
    pub fn load(folder: &Path, settings: &Config) -> Result<Self> {
        let source = template_source(folder)?.ok_or_else(|| settings.problem("chat_template", "is missing"))?;
        let source = without_generation_tags(&source);
        let unusable = || format!("cannot use the chat template in {}", folder.display());
        let mut environment = Environment::new();
        environment
            .set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build().context(unusable)?);
        python_methods::add_to(&mut environment);
        environment.add_template_owned("chat", source.clone()).context(unusable)?;
        let mut tokens = serde_json::Map::new();
        for (name, token) in settings.value.as_object().into_iter().flatten() {
            if name.ends_with("_token") && !token.is_null() {
                tokens.insert(name.clone(), token.get("content").unwrap_or(token).clone());
            }
        }
        let mut template = Self { environment, tokens, digest: String::new(), closes_thinking: false };
        let question = [TemplateTurn::question()];
        let usual = template.render(&question).ok();
        template.closes_thinking = true;
        template.closes_thinking = usual.is_some() && template.render(&question).ok() != usual;
        template.digest = short_digest(&(source + if template.closes_thinking { "without thinking" } else { "" }));
        Ok(template)
    }

    /// A tokenizer's own template may be for text alone.
    pub fn places_images(&self, placeholder: &str) -> bool {
        self.render(&[TemplateTurn::question()]).is_ok_and(|text| text.contains(placeholder))
    }

    /// The prompt's text, up to the start of the reply.
    pub fn render(&self, turns: &[TemplateTurn]) -> Result<String> {
        let mut context = self.tokens.clone();
        context.insert("messages".into(), turns.iter().map(TemplateTurn::message).collect());
        context.insert("add_generation_prompt".into(), true.into());
        context.extend(["tools", "documents"].map(|name| (name.into(), Value::Null)));
        if self.closes_thinking {
            context.insert("enable_thinking".into(), false.into());
        }
        let template = self.environment.get_template("chat");
        let text = template
            .and_then(|template| template.render(minijinja::value::Serde(&context)))
            .context(|| "the model's chat template failed")?;
        Ok(if self.closes_thinking { with_thinking_closed(text) } else { text })
    }
}
