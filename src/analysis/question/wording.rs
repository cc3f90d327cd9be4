//! The prompts of the probe and of data sets, which a template file can replace.

use crate::error::{Context, Result, fail};
use crate::markers::has_marker;
use serde::{Deserialize, Serialize};

const TITLE: &str = "{question}\nAnswer with the paper title.";
const DESCRIBE: &str = "Describe the {image} in one sentence.";

fn image_name(image: Option<usize>) -> &'static str {
    match image {
        None => "image",
        Some(0) => "first image",
        Some(_) => "second image",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wording {
    /// Every question with options.
    choice: String,
    /// Every question without.
    short: String,
    /// The question of the probe and of the Text score.
    caption: String,
    /// The question of the Image score.
    image: String,
    /// The question about one of NLVR2's sentences.
    statement: String,
    /// The question of L and of the describe task. Left out unless it is set, so that older runs keep their identity.
    #[serde(skip_serializing_if = "Option::is_none")]
    describe: Option<String>,
    /// The questions of MIRB's arxiv task. Left out likewise.
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
}

impl Default for Wording {
    fn default() -> Self {
        Self {
            choice: "{question}\n{options}Answer with the letter.".into(),
            short: "{question}\nAnswer with one word, number or letter.".into(),
            caption: "Which caption describes the {image}?".into(),
            image: "Which image matches the caption \"{caption}\"?".into(),
            statement: "The first image is the left one, and the second is the right one. Is this true? {statement}"
                .into(),
            describe: None,
            title: None,
        }
    }
}

impl Wording {
    /// `file` names the template in messages.
    pub fn parse(json: &str, file: impl std::fmt::Display) -> Result<Self> {
        let wording: Self =
            serde_json::from_str(json).context(|| format!("{file} is not a JSON template; see docs/data-sets.md"))?;
        let Self { choice, short, caption, image, statement, describe, title } = &wording;
        for (key, text, slot) in [
            ("choice", choice, "{question}"),
            ("choice", choice, "{options}"),
            ("short", short, "{question}"),
            ("caption", caption, "{image}"),
            ("image", image, "{caption}"),
            ("statement", statement, "{statement}"),
        ]
        .into_iter()
        .chain(describe.iter().map(|describe| ("describe", describe, "{image}")))
        .chain(title.iter().map(|title| ("title", title, "{question}")))
        {
            if !text.contains(slot) {
                fail!("\"{key}\" in {file} lacks {slot}; add it");
            }
            if has_marker(text) {
                fail!("\"{key}\" in {file} has a marker such as <image>; remove it, since the rows place the images");
            }
        }
        Ok(wording)
    }

    pub fn choice(&self, question: &str, options: &[impl AsRef<str>]) -> String {
        let lines: String =
            ('A'..).zip(options).map(|(letter, option)| format!("{letter}. {}\n", option.as_ref())).collect();
        // Split first, so that a slot's name in the user's text stays text.
        self.choice
            .split("{options}")
            .map(|piece| piece.replace("{question}", question))
            .collect::<Vec<_>>()
            .join(&lines)
    }

    pub fn short(&self, question: &str) -> String {
        self.short.replace("{question}", question)
    }

    /// The same wording, but asking for a title instead of a short answer.
    pub fn for_titles(&self) -> Self {
        Self { short: self.title.as_deref().unwrap_or(TITLE).into(), ..self.clone() }
    }

    /// About the first or second image, or the only one.
    pub fn caption(&self, image: Option<usize>) -> String {
        self.caption.replace("{image}", image_name(image))
    }

    /// About the first or second image.
    pub fn describe(&self, image: usize) -> String {
        self.describe_template().replace("{image}", image_name(Some(image)))
    }

    pub fn describe_template(&self) -> &str {
        self.describe.as_deref().unwrap_or(DESCRIBE)
    }

    pub fn image(&self, caption: &str) -> String {
        self.image.replace("{caption}", caption)
    }

    pub fn statement(&self, statement: &str) -> String {
        self.statement.replace("{statement}", statement)
    }
}
