//! About the model, and what it would be given.

use crate::analysis::{Request, Settings};
use crate::error::{Result, misuse};
use crate::method::Pass;
use crate::model::ModelInfo;
use crate::picture::Picture;
use crate::service::ask::{Ask, Call};
use image::RgbImage;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ModelFacts {
    pub info: ModelInfo,
    pub defaults: Settings,
    /// The decoder's number of layers.
    pub depth: usize,
    /// Why it runs on the CPU, where a GPU was tried.
    pub fallback: Option<String>,
    /// About its files.
    pub warnings: Vec<String>,
}

/// Downloads the model if need be, but does not load it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Describe;

impl Ask for Describe {
    type Answer = ModelFacts;

    fn answer(&self, Call { host, control, .. }: Call) -> Result<Self::Answer> {
        let (checkpoint, backend) = host.checkpoint(true, control)?;
        Ok(ModelFacts {
            info: ModelInfo::of(checkpoint, backend),
            defaults: Settings::defaults_for(checkpoint, backend),
            depth: checkpoint.text.num_hidden_layers,
            fallback: backend.fallback.clone(),
            warnings: checkpoint.warnings.clone(),
        })
    }
}

/// Downloads the model if need be, and loads it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Load;

impl Ask for Load {
    type Answer = ModelFacts;

    fn answer(&self, Call { host, control, .. }: Call) -> Result<Self::Answer> {
        host.session(control)?;
        host.ask(&Describe, control)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    /// As the chat template rendered it.
    pub prompt: String,
    pub prompt_tokens: usize,
    /// For each image.
    pub image_tokens: Vec<usize>,
    pub context_tokens: usize,
    pub passes: usize,
    pub encodings: usize,
    /// Beyond the weights, if the reply reaches its full length.
    pub memory_bytes: u64,
}

/// What a comparison will take. It downloads nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EstimateCost(pub Request);

impl Ask for EstimateCost {
    type Answer = Forecast;
    const NEEDS_WEIGHTS: bool = false;

    fn answer(&self, Call { host, control, .. }: Call) -> Result<Self::Answer> {
        let (checkpoint, backend) = host.checkpoint(false, control)?;
        let estimate = self.0.estimate(checkpoint)?;
        Ok(Forecast {
            prompt: estimate.prompt.text.clone(),
            prompt_tokens: estimate.prompt.ids.len(),
            image_tokens: estimate.prompt.layouts.iter().map(|layout| layout.regions.len()).collect(),
            context_tokens: estimate.context_tokens,
            passes: estimate.passes,
            encodings: estimate.encodings,
            memory_bytes: estimate.bytes_on(backend),
        })
    }

    fn pictures(&self) -> &[Picture] {
        &self.0.pictures
    }
}

/// The tiles in each image place of a pass. It downloads nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ShowPixels {
    pub request: Request,
    pub pass: Pass,
}

impl Ask for ShowPixels {
    type Answer = Vec<Vec<RgbImage>>;
    const NEEDS_WEIGHTS: bool = false;

    fn answer(&self, Call { host, control, .. }: Call) -> Result<Self::Answer> {
        self.request.tiles_seen(host.checkpoint(false, control)?.0, &self.pass)
    }

    fn pictures(&self) -> &[Picture] {
        &self.request.pictures
    }

    fn size_bytes(answer: &Self::Answer) -> usize {
        answer.iter().flatten().map(|tile| tile.len()).sum()
    }
}

/// A word's tokens.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SplitWord(pub String);

impl Ask for SplitWord {
    type Answer = Vec<u32>;

    fn answer(&self, Call { host, control, .. }: Call) -> Result<Self::Answer> {
        host.session(control)?.split_word(&self.0)
    }
}

/// The tokens of a text as the family would write it for a reply, without an end token.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SplitReply(pub String);

impl Ask for SplitReply {
    type Answer = Vec<u32>;

    fn answer(&self, Call { host, control, .. }: Call) -> Result<Self::Answer> {
        host.session(control)?.split_reply(&self.0)
    }
}

/// The text of some tokens, without control tokens.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Decode(pub Vec<u32>);

impl Ask for Decode {
    type Answer = String;

    fn answer(&self, Call { host, control, .. }: Call) -> Result<Self::Answer> {
        let checkpoint = host.session(control)?.checkpoint();
        if let Some(token) = checkpoint.unknown_token(&self.0) {
            misuse!("there is no token {token}; give ids under {}", checkpoint.vocabulary_size());
        }
        Ok(checkpoint.tokenizer.vocabulary.decode(&self.0))
    }
}
