//! Each parameter, declared once. A new one needs a variant and a declaration here, and a method that lists it.

use super::domain::{Domain, Value};
use crate::method::mask::{Mask, Noise};
use strum::VariantNames;

pub const MAX_ALPHA: f64 = 10.0;
pub const MAX_GAIN: f64 = 1000.0;
pub const ALPHA_STEPS: u32 = 100;
pub const LAMBDA_STEPS: u32 = 20;

/// Its lower-case name is its flag, its keyword and its field in JSON. Stored searches list their points in this
/// order, so a new parameter goes last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Parameter {
    Mask,
    Noise,
    Lambda,
    Alpha,
    Gain,
    Layers,
    Target,
    Cutoff,
}

/// Where a parameter can be given.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scope {
    /// The parameter goes with any method, even one that ignores it. Every result records it.
    Shared,
    /// The parameter goes with a method that lists it.
    Method,
    /// Likewise, but only where one question is answered. It plays no part in the scores of a pair or a data set.
    Answer,
}

/// The values that a sweep or a search tries.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stops {
    Numbers(&'static [f64]),
    Names(&'static [&'static str]),
    /// Ten equal steps along the slider.
    Slider,
    /// The model's layers split into each of these numbers of bands, and the method's own band.
    Bands(&'static [usize]),
}

pub struct Declaration {
    /// The name of its control in the window.
    pub label: &'static str,
    /// What a sentence calls it.
    pub noun: &'static str,
    /// A value in words, with `{}` for the value.
    pub phrase: &'static str,
    /// Two or three words beside its slider.
    pub meaning: &'static str,
    pub help: &'static str,
    pub domain: Domain,
    /// Where it starts, unless the method has a start of its own.
    pub start: Option<Value>,
    pub scope: Scope,
    /// The flag of `tune` that lists its values, and the values without that flag.
    pub search: Option<(&'static str, Stops)>,
    pub sweep: Option<Stops>,
}

/// Defaults for the fields that a declaration leaves out.
const USUAL: Declaration = Declaration {
    label: "",
    noun: "",
    phrase: "",
    meaning: "",
    help: "",
    domain: Domain::Switch,
    start: None,
    scope: Scope::Method,
    search: None,
    sweep: None,
};

impl Parameter {
    pub const fn declaration(self) -> Declaration {
        match self {
            Self::Mask => Declaration {
                label: "Mask",
                noun: "the mask",
                phrase: "{} mask",
                help: "The paper masks the resized pixels. Its authors' code masks the source image, and always uses \
                    λ 1 in the noise pass.",
                domain: Domain::Names(Mask::VARIANTS),
                start: Some(Value::Name(Mask::Paper.into_str())),
                scope: Scope::Shared,
                ..USUAL
            },
            Self::Noise => Declaration {
                label: "Noise",
                noun: "the noise",
                phrase: "{} noise",
                help: "What covers a masked image. The vcd method always uses diffusion.",
                domain: Domain::Names(Noise::VARIANTS),
                start: Some(Value::Name(Noise::Uniform.into_str())),
                scope: Scope::Shared,
                search: Some(("noises", Stops::Names(&["uniform", "gaussian", "impulse"]))),
                ..USUAL
            },
            Self::Lambda => Declaration {
                label: "λ",
                noun: "λ",
                phrase: "λ {}",
                meaning: "mask strength",
                help: "λ is how much noise covers a masked image: 0 leaves it clean, and 1 hides it completely. With \
                    models other than SmolVLM it starts at 0.3. On the three small SmolVLMs, FOCUS starts at the λ and α \
                    that tune chose on 20 pairs of photos; see docs/results.md.",
                domain: Domain::Number { least: 0.0, most: 1.0, slider_end: 1.0, slider_steps: LAMBDA_STEPS },
                start: Some(Value::Number(0.9)),
                scope: Scope::Shared,
                search: Some(("lambdas", Stops::Numbers(&[0.1, 0.3, 0.5, 0.7, 0.9, 1.0]))),
                sweep: Some(Stops::Slider),
            },
            Self::Alpha => Declaration {
                label: "α",
                noun: "α",
                phrase: "α {}",
                help: "α is the weight of what the method subtracts.",
                domain: Domain::Number { least: 0.0, most: MAX_ALPHA, slider_end: 1.0, slider_steps: ALPHA_STEPS },
                start: Some(Value::Number(0.4)),
                scope: Scope::Shared,
                search: Some(("alphas", Stops::Slider)),
                sweep: Some(Stops::Slider),
                ..USUAL
            },
            Self::Gain => Declaration {
                label: "Gain",
                noun: "the gain",
                phrase: "gain {}",
                meaning: "of the images' markers",
                help: "What the state of the markers around the images is multiplied by, after each chosen layer. \
                    1 changes nothing.",
                domain: Domain::Number { least: -MAX_GAIN, most: MAX_GAIN, slider_end: 20.0, slider_steps: 2 },
                start: Some(Value::Number(8.0)),
                search: Some(("gains", Stops::Numbers(&[2.0, 4.0, 8.0, 16.0]))),
                sweep: Some(Stops::Numbers(&[0.5, 1.0, 2.0, 4.0, 8.0, 16.0])),
                ..USUAL
            },
            Self::Layers => Declaration {
                label: "Layers",
                noun: "the layers",
                phrase: "layers {}",
                help: "The layers of the language model in which the method acts, from 0.",
                domain: Domain::Layers,
                search: Some(("bands", Stops::Bands(&[2]))),
                sweep: Some(Stops::Bands(&[5, 1])),
                ..USUAL
            },
            Self::Target => Declaration {
                label: "Target image",
                noun: "the target",
                phrase: "at image {}",
                help: "The image that targeted decoding is told the question is about, from 1.",
                domain: Domain::Image,
                scope: Scope::Answer,
                ..USUAL
            },
            Self::Cutoff => Declaration {
                label: "Cut-off",
                noun: "the cut-off",
                phrase: "with cut-off",
                help: "Drop tokens under a tenth of the baseline's best probability, as contrast always does.",
                scope: Scope::Answer,
                ..USUAL
            },
        }
    }
}
