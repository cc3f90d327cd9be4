//! Everything that a result depends on, besides the model, the images and the text.

use crate::compute::Backend;
use crate::engine::Decoding;
use crate::error::{Result, misuse};
use crate::method::{Cover, MAX_ALPHA, Mask, Masking, Method, Noise, Parameter, Parameters, Recipe};
use crate::model::{Checkpoint, Detail, SMOLVLM};
use serde::{Deserialize, Serialize};

pub const MAX_TOKENS: usize = 100_000;
const PAPER_LAMBDA: f64 = 0.3;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub method: Method,
    /// The image of targeted decoding, from 1.
    pub target: Option<usize>,
    pub mask: Mask,
    pub noise: Noise,
    pub lambda: f64,
    pub alpha: f64,
    /// VCD's cut-off for tokens that the baseline finds implausible.
    pub cutoff: bool,
    pub seed: u64,
    /// 0 is greedy.
    pub temperature: f64,
    pub max_tokens: usize,
    pub detail: Detail,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            method: Method::FOCUS,
            target: None,
            mask: Mask::Paper,
            noise: Noise::Uniform,
            lambda: 0.9,
            alpha: 0.4,
            cutoff: false,
            seed: 0,
            temperature: 0.0,
            max_tokens: 64,
            detail: Detail::Low,
        }
    }
}

impl Settings {
    /// The α slider goes from 0 to 1 in this many steps.
    pub const ALPHA_STEPS: u32 = 100;

    pub fn with_paper_values(self) -> Self {
        Self {
            method: Method::FOCUS,
            mask: Mask::Paper,
            noise: Noise::Uniform,
            lambda: PAPER_LAMBDA,
            alpha: 0.4,
            temperature: 0.2,
            ..self
        }
    }

    /// Low detail unless there is a GPU, and the paper's λ unless the model sees through it, as SmolVLM does.
    pub fn defaults_for(checkpoint: &Checkpoint, backend: &Backend) -> Self {
        let detail = if backend.is_gpu() { Detail::Native } else { Detail::Low };
        let lambda = if checkpoint.family_name == SMOLVLM { Self::default().lambda } else { PAPER_LAMBDA };
        Self { lambda, detail, ..Self::default() }
    }

    /// Only what the baseline's logits depend on.
    pub fn baseline(&self) -> Self {
        Self { method: Method::BASELINE, detail: self.detail, ..Self::default() }
    }

    /// Clears what the method ignores, so that results record only what acted.
    pub fn effective(mut self) -> Self {
        self.target = self.target.filter(|_| self.method.takes(Parameter::Target));
        self.cutoff &= self.method.takes(Parameter::Cutoff);
        self.noise = self.method.definition().noise.unwrap_or(self.noise);
        if self.noise == Noise::Diffusion {
            self.mask = Mask::Paper;
        }
        self
    }

    pub fn check(&self, images: usize) -> Result<()> {
        for (name, value, most) in
            [("lambda", self.lambda, 1.0), ("alpha", self.alpha, MAX_ALPHA), ("temperature", self.temperature, 100.0)]
        {
            if !(0.0..=most).contains(&value) {
                misuse!("{name} is {value}; it must be from 0 to {most}");
            }
        }
        if !(1..=MAX_TOKENS).contains(&self.max_tokens) {
            misuse!("max-tokens is {}; it must be from 1 to {MAX_TOKENS}", self.max_tokens);
        }
        if self.method.takes(Parameter::Target) && !self.target.is_some_and(|target| (1..=images).contains(&target)) {
            misuse!(
                "targeted decoding needs a target from 1 to {images}, the number of the image that the question is about"
            );
        }
        Ok(())
    }

    pub fn is_greedy(&self) -> bool {
        self.temperature == 0.0
    }

    pub fn recipe(&self, images: usize) -> Recipe {
        let target = self.target.unwrap_or(1).saturating_sub(1);
        (self.method.definition().recipe)(Parameters { images, target, cutoff: self.cutoff })
    }

    /// How `cover` hides the image at `position`, if it does.
    pub fn masking(&self, cover: Cover, position: usize) -> Option<Masking> {
        let Self { mask, noise, lambda, seed, .. } = self.effective();
        let masking = Masking { mask, noise, lambda, seed, position };
        match cover {
            Cover::Clean => None,
            Cover::Masked => Some(masking),
            Cover::Noise => Some(masking.in_noise_pass()),
        }
    }

    pub fn decoding<'a>(&self, forced: &'a [u32]) -> Decoding<'a> {
        let Self { alpha, temperature, seed, max_tokens, .. } = *self;
        Decoding { alpha, temperature, seed, max_tokens, forced }
    }

    /// One line for a caption.
    pub fn summary(&self) -> String {
        let Self { method, mask, noise, lambda, alpha, seed, temperature, detail, .. } = self;
        let target = self.target.map_or(String::new(), |target| format!(" at image {target}"));
        let cutoff = if self.cutoff { " with cut-off" } else { "" };
        let choice = if self.is_greedy() { "greedy".to_owned() } else { format!("temperature {temperature}") };
        let method = method.label();
        format!(
            "{method}{target}{cutoff}, λ {lambda}, α {alpha}, {mask} mask, {noise} noise, seed {seed}, {choice}, {detail} detail"
        )
    }
}
