//! A loaded model, and the way from images and text to its rows.

use crate::compute::{Backend, DeviceChoice};
use crate::control::Control;
use crate::engine::{CacheLimits, Engine, Row, View};
use crate::error::{Result, fail, misuse};
use crate::method::{Mask, Pass, log_total};
use crate::model::{Adapter, Checkpoint, DEFAULT_MODEL, Detail, Model, Part, Prompt, Size};
use crate::picture::{MAX_PICTURES, Picture};
use crate::system::format_bytes;
use serde::{Deserialize, Serialize};
use std::path::Path;
use super::settings::Settings;

/// Which model to load, and where.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ModelSpec {
    /// A hub id or a folder.
    pub name: String,
    pub device: DeviceChoice,
    /// The folder of a PEFT LoRA adapter.
    pub adapter: Option<String>,
}

impl Default for ModelSpec {
    fn default() -> Self {
        Self { name: DEFAULT_MODEL.into(), device: DeviceChoice::Auto, adapter: None }
    }
}

impl ModelSpec {
    pub fn checkpoint(&self, backend: &Backend, may_download: bool, control: &Control) -> Result<Checkpoint> {
        // First, so that a wrong adapter costs no download.
        let adapter = self.adapter.as_ref().map(|folder| Adapter::open(Path::new(folder), &self.name)).transpose()?;
        let mut checkpoint = Checkpoint::open(&self.name, backend, may_download, control)?;
        checkpoint.adapter = adapter.map(Into::into);
        Ok(checkpoint)
    }

    /// Whether `model` is this one, on any device.
    pub fn is(&self, model: &ModelInfo) -> bool {
        (&self.name, &self.adapter) == (&model.name, &model.adapter)
    }
}

/// The model that produced a result.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelInfo {
    pub name: String,
    pub revision: Option<String>,
    pub device: String,
    pub adapter: Option<String>,
}

impl ModelInfo {
    /// The name, with the adapter if there is one.
    pub fn label(&self) -> String {
        self.adapter.as_ref().map_or(self.name.clone(), |adapter| format!("{} with the adapter {adapter}", self.name))
    }
}

/// What was asked of the model, whether or not a cache answered: sequences, and the tokens in them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    pub passes: usize,
    pub tokens: usize,
}

impl std::ops::AddAssign for Cost {
    fn add_assign(&mut self, more: Self) {
        (self.passes, self.tokens) = (self.passes + more.passes, self.tokens + more.tokens);
    }
}

impl std::fmt::Display for ModelInfo {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} on {}", self.label(), self.device)
    }
}

impl Settings {
    /// The family's λ, and low detail unless there is a GPU.
    pub fn defaults_for(checkpoint: &Checkpoint, backend: &Backend) -> Self {
        let detail = if backend.is_gpu() { Detail::Native } else { Detail::Low };
        Self { lambda: checkpoint.family.conventions().default_lambda, detail, ..Self::default() }
    }
}

/// What a run will take, known before it starts.
#[derive(Debug, Clone)]
pub struct Estimate {
    pub prompt: Prompt,
    pub context_tokens: usize,
    pub passes: usize,
    pub encodings: usize,
    /// Beyond the weights, if the reply reaches its full length.
    pub memory_bytes: u64,
}

/// Plans `passes` passes over a message, and refuses what cannot run. `settings.max_tokens` is the reply's length.
pub fn estimate(
    checkpoint: &Checkpoint,
    pictures: &[Picture],
    parts: &[Part],
    reply_start: &str,
    settings: &Settings,
    passes: usize,
) -> Result<Estimate> {
    if pictures.len() > MAX_PICTURES {
        fail!("{} images are over the limit of {MAX_PICTURES}; remove some", pictures.len());
    }
    let sizes: Vec<Size> = pictures.iter().map(|picture| Size::of(&picture.pixels)).collect();
    let prompt = checkpoint.prompt(&sizes, parts, reply_start, settings.detail)?;
    let (length, context_tokens) = (prompt.ids.len(), checkpoint.text.max_position_embeddings);
    if length + settings.max_tokens > context_tokens {
        fail!(
            "the prompt's {length} tokens and a reply of up to {} are over the model's context of {context_tokens}; \
             use fewer images, low detail, or a shorter prompt or reply",
            settings.max_tokens
        );
    }
    // By the k-th image, the passes have split into at most k + 2 branches.
    let tree: usize =
        prompt.chunks.iter().enumerate().map(|(depth, chunk)| chunk.range.len() * passes.min(depth + 3)).sum();
    let reply = settings.max_tokens * (passes + 1);
    let largest_tile = prompt.layouts.iter().map(|layout| layout.tile.area()).max().unwrap_or(0);
    let values =
        (tree + reply) * checkpoint.text.cache_width() + reply * checkpoint.vocabulary_size() + 64 * largest_tile;
    let versions = if settings.mask == Mask::Authors && settings.lambda < 1.0 { 3 } else { 2 };
    let encodings = pictures.len() * versions.min(passes);
    Ok(Estimate { prompt, context_tokens, passes, encodings, memory_bytes: (values * size_of::<f32>()) as u64 })
}

pub struct Session {
    pub engine: Engine,
    pub info: ModelInfo,
    pub cost: Cost,
}

impl Session {
    /// Downloads the model if need be, and loads it.
    pub fn open(spec: &ModelSpec, limits: &CacheLimits, control: &Control) -> Result<Self> {
        let backend = Backend::new(spec.device)?;
        Self::load(spec.checkpoint(&backend, true, control)?, backend, limits, control)
    }

    /// A second model for text alone, on the device of `beside`.
    pub fn open_for_text(name: &str, beside: &Self, control: &Control) -> Result<Self> {
        let backend = beside.engine.model.backend.clone();
        Self::load(Checkpoint::open_for_text(name, &backend, control)?, backend, &CacheLimits::default(), control)
    }

    pub fn load(checkpoint: Checkpoint, backend: Backend, limits: &CacheLimits, control: &Control) -> Result<Self> {
        let info = ModelInfo {
            name: checkpoint.name.clone(),
            revision: checkpoint.revision.clone(),
            device: backend.label(),
            adapter: checkpoint.adapter.as_ref().map(|adapter| adapter.folder.display().to_string()),
        };
        Ok(Self {
            engine: Engine::new(Model::load(checkpoint, backend, control)?, limits),
            info,
            cost: Cost::default(),
        })
    }

    pub fn checkpoint(&self) -> &Checkpoint {
        &self.engine.model.checkpoint
    }

    pub fn defaults(&self) -> Settings {
        Settings::defaults_for(self.checkpoint(), &self.engine.model.backend)
    }

    /// A row for each of `passes`, ready for the first token after `reply_start`.
    pub fn start(
        &mut self,
        message: &Message,
        settings: &Settings,
        passes: &[Pass],
        control: &Control,
    ) -> Result<(Prompt, Vec<Row>)> {
        let Message { pictures, parts, reply_start } = message;
        let Estimate { prompt, memory_bytes, .. } =
            estimate(self.checkpoint(), pictures, parts, reply_start, settings, passes.len())?;
        // Asking the system costs more than a small run.
        if memory_bytes > 200_000_000 {
            let free = self.engine.model.backend.free_memory_bytes().saturating_add(self.engine.cached_bytes() as u64);
            if memory_bytes > free {
                let (need, free) = (format_bytes(memory_bytes), format_bytes(free));
                fail!(
                    "this run needs about {need} of memory, and {free} is free; use fewer images, low detail or a shorter reply"
                );
            }
        }
        let views = |&pass: &Pass| {
            let images = pictures.iter().zip(&prompt.layouts).enumerate();
            images
                .map(|(position, (picture, layout))| View::new(picture, layout, settings.masking(pass, position)))
                .collect()
        };
        let rows = self.engine.start(&prompt, &passes.iter().map(views).collect::<Vec<_>>(), control)?;
        self.cost += Cost { passes: passes.len(), tokens: passes.len() * prompt.ids.len() };
        Ok((prompt, rows))
    }

    /// The picture as one vector, from the model's own tower.
    pub fn embedding(&mut self, picture: &Picture, detail: Detail, control: &Control) -> Result<Vec<f32>> {
        let layout = self.checkpoint().family.layout(Size::of(&picture.pixels), detail, false);
        self.engine.embedding(&View::new(picture, &layout.into(), None), control)
    }

    /// Each pass's next-token logits for the first `count` option letters, after the family's answer prefix.
    pub fn letters(
        &mut self,
        pictures: &[Picture],
        parts: Vec<Part>,
        count: usize,
        settings: &Settings,
        passes: &[Pass],
        control: &Control,
    ) -> Result<Letters> {
        let (conventions, tokenizer) = (self.checkpoint().family.conventions(), &self.checkpoint().tokenizer);
        if count > 26 {
            misuse!("{count} options are more than the 26 letters; use fewer");
        }
        let letter = |letter: char| match tokenizer.encode(&format!("{}{letter}", conventions.leading_space))?[..] {
            [token] if (token as usize) < self.checkpoint().vocabulary_size() => Ok(token as usize),
            _ => fail!("the letter {letter} is not one token of this model, so its choices cannot be scored"),
        };
        let tokens: Vec<usize> = ('A'..).take(count).map(letter).collect::<Result<_>>()?;
        let message = Message { pictures, parts, reply_start: conventions.answer_prefix };
        let (prompt, rows) = self.start(&message, &Settings { max_tokens: 1, ..*settings }, passes, control)?;
        let logits: Vec<Vec<f32>> =
            rows.iter().map(|row| tokens.iter().map(|&token| row.logits[token]).collect()).collect();
        let mass = (log_total(&logits[0]) - log_total(&rows[0].logits)).exp();
        Ok(Letters { prompt_ids: prompt.ids, logits, mass })
    }
}

/// One user turn.
pub struct Message<'a> {
    pub pictures: &'a [Picture],
    pub parts: Vec<Part>,
    /// Text that the reply is made to start with.
    pub reply_start: &'a str,
}

impl<'a> Message<'a> {
    /// The images, and then `text` as it stands.
    pub fn plain(pictures: &'a [Picture], text: &str) -> Self {
        Self { pictures, parts: vec![Part::Text(text.into())], reply_start: "" }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Letters {
    pub prompt_ids: Vec<u32>,
    /// For each pass that was run, each letter's logit.
    pub logits: Vec<Vec<f32>>,
    /// The probability that the letters hold together in the first of those passes.
    pub mass: f32,
}
