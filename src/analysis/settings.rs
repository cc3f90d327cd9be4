//! Everything that a result depends on, besides the model, the images and the text.

use crate::compute::Backend;
use crate::engine::Decoding;
use crate::error::{Result, misuse};
use crate::method::{
    Cover, Definition, Layers, MAX_ALPHA, MAX_GAIN, Mask, Masking, Method, Noise, OwnRecipe, Parameter, Parameters,
    Pass, Recipe, Weight,
};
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
    // The rest are left out while unset, so that folders from before them keep their identity.
    /// Name each image where it stands, in every pass.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub labels: bool,
    /// `None` is the method's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gain: Option<f64>,
    /// `None` is the method's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layers: Option<Layers>,
    /// For `Method::RECIPE`.
    #[serde(rename = "recipe", skip_serializing_if = "Option::is_none")]
    pub own_recipe: Option<OwnRecipe>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            method: Method::FOCUS,
            target: None,
            mask: Mask::Paper,
            noise: Noise::Uniform,
            lambda: 0.9,
            alpha: Definition::USUAL.alpha,
            cutoff: false,
            seed: 0,
            temperature: 0.0,
            max_tokens: 64,
            detail: Detail::Low,
            labels: false,
            gain: None,
            layers: None,
            own_recipe: None,
        }
    }
}

impl Settings {
    /// The α slider has this many steps from 0 to 1.
    pub const ALPHA_STEPS: u32 = 100;

    pub fn with_paper_values(self) -> Self {
        Self {
            method: Method::FOCUS,
            mask: Mask::Paper,
            noise: Noise::Uniform,
            lambda: PAPER_LAMBDA,
            alpha: 0.4,
            temperature: 0.2,
            labels: false,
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
        Self { method: Method::BASELINE, detail: self.detail, labels: self.labels, ..Self::default() }
    }

    /// The model as it is: no method and no labels, but the same way of choosing tokens.
    pub fn plain(&self) -> Self {
        Self { method: Method::BASELINE, labels: false, ..*self }.effective()
    }

    /// Only what the scores of given letters or captions depend on, α aside.
    pub fn for_scoring(&self) -> Self {
        let Self { target, alpha, cutoff, temperature, max_tokens, .. } = Self::default();
        Self { target, alpha, cutoff, temperature, max_tokens, ..self.effective() }
    }

    /// `method` with its own starting values.
    pub fn starting(&self, method: Method) -> Self {
        let noise = if self.own_noise().is_some() { Noise::default() } else { self.noise };
        let switched = Self { method, noise, cutoff: false, gain: None, layers: None, ..*self };
        Self { alpha: switched.starting_alpha(), ..switched }
    }

    pub fn starting_recipe(&self, recipe: OwnRecipe) -> Self {
        let settings = Self { own_recipe: Some(recipe), ..self.starting(Method::RECIPE) };
        Self { alpha: settings.starting_alpha(), ..settings }
    }

    /// The user's recipe, if it is the method.
    pub fn recipe_in_use(&self) -> Option<OwnRecipe> {
        self.own_recipe.filter(|_| self.method == Method::RECIPE)
    }

    pub fn takes(&self, parameter: Parameter) -> bool {
        self.recipe_in_use().map_or(self.method.takes(parameter), |recipe| recipe.takes(parameter))
    }

    pub fn starting_alpha(&self) -> f64 {
        self.recipe_in_use().and_then(OwnRecipe::alpha).unwrap_or(self.method.definition().alpha)
    }

    /// Where the α slider and the sweep end, with room on both sides of the start.
    pub fn alpha_end(&self) -> u32 {
        if self.starting_alpha() > 0.5 { 2 } else { 1 }
    }

    /// The noise that the method always masks with.
    pub fn own_noise(&self) -> Option<Noise> {
        self.recipe_in_use().map_or(self.method.definition().noise, OwnRecipe::noise)
    }

    /// Whether the seed can change its answer.
    pub fn draws_at_random(&self) -> bool {
        self.takes(Parameter::Lambda) || !self.is_greedy()
    }

    /// Clears what the method ignores and fills in its own values, so that results record only what acted.
    pub fn effective(mut self) -> Self {
        let definition = self.method.definition();
        self.own_recipe = self.recipe_in_use();
        self.target = self.target.filter(|_| self.takes(Parameter::Target));
        self.cutoff &= self.takes(Parameter::Cutoff);
        self.cutoff |= self.own_recipe.map_or(definition.always_cuts_off, OwnRecipe::cuts_off);
        self.gain = self.takes(Parameter::Gain).then(|| self.gain.unwrap_or(definition.gain));
        self.layers = self.layers.or(definition.layers).filter(|_| self.takes(Parameter::Layers));
        self.noise = self.own_noise().unwrap_or(self.noise);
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
        if let Some(gain) = self.gain.filter(|gain| !(-MAX_GAIN..=MAX_GAIN).contains(gain)) {
            misuse!("gain is {gain}; it must be from -{MAX_GAIN} to {MAX_GAIN}");
        }
        if self.method == Method::RECIPE && self.own_recipe.is_none() {
            misuse!("the method recipe needs one; give its file with --recipe");
        }
        if self.takes(Parameter::Target) && !self.target.is_some_and(|target| (1..=images).contains(&target)) {
            misuse!(
                "targeted decoding needs a target from 1 to {images}, the number of the image that the question is about"
            );
        }
        Ok(())
    }

    /// A user's recipe may be for one number of images only.
    pub fn check_fit(&self, images: usize) -> Result<()> {
        self.recipe_in_use().map_or(Ok(()), |recipe| recipe.check_fit(images))
    }

    pub fn is_greedy(&self) -> bool {
        self.temperature == 0.0
    }

    pub fn recipe(&self, images: usize) -> Recipe {
        let Self { method, target, cutoff, gain, layers, own_recipe, .. } = self.effective();
        if let Some(own) = own_recipe {
            return own.expand(images);
        }
        // The baseline shows the paper's masked passes beside its own. Labels have nothing to do with those.
        if method == Method::BASELINE && self.labels {
            return Recipe::of([(Pass::baseline(images), Weight::ONE)]);
        }
        let target = target.unwrap_or(1).saturating_sub(1);
        (method.definition().recipe)(Parameters { images, target, cutoff, gain: gain.unwrap_or(1.0) as f32, layers })
    }

    /// Only the passes that decide the answer.
    pub fn weighed_recipe(&self, images: usize) -> Result<Recipe> {
        self.check_fit(images).map(|()| self.recipe(images).weighed())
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
}
