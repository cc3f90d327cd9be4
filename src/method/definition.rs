//! What a method's file declares.

use super::layers::Layers;
use super::mask::Noise;
use super::pass::Pass;
use super::recipe::{Recipe, Weight};

/// A setting that only some methods read. The window hides it for the others, and tuning leaves it alone.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Parameter {
    /// With the mask and its noise.
    Lambda,
    Alpha,
    Target,
    Cutoff,
    Gain,
    Layers,
}

/// What a recipe is made from.
#[derive(Debug, Clone, Copy)]
pub struct Parameters {
    pub images: usize,
    /// From 0.
    pub target: usize,
    pub cutoff: bool,
    pub gain: f32,
    /// `None` is all.
    pub layers: Option<Layers>,
}

pub struct Definition {
    /// In flags, JSON and stored files, so it never changes.
    pub name: &'static str,
    pub label: &'static str,
    /// Whose method it is, as a sentence.
    pub credit: &'static str,
    /// What `f_final` is, in words.
    pub formula: &'static str,
    pub parameters: &'static [Parameter],
    /// Where α starts.
    pub alpha: f64,
    /// What α sets, in two or three words.
    pub alpha_meaning: &'static str,
    /// Where the gain starts.
    pub gain: f64,
    /// Where the layers start. `None` is all.
    pub layers: Option<Layers>,
    /// The noise that it always masks with, if it has one of its own.
    pub noise: Option<Noise>,
    /// It cuts off implausible tokens whatever the settings say.
    pub always_cuts_off: bool,
    pub recipe: fn(Parameters) -> Recipe,
}

impl Definition {
    /// For the fields that a method leaves as they are.
    pub const USUAL: Self = Self {
        name: "",
        label: "",
        credit: "",
        formula: "",
        parameters: &[],
        alpha: 0.4,
        alpha_meaning: "noise subtraction",
        gain: 1.0,
        layers: None,
        noise: None,
        always_cuts_off: false,
        recipe: |Parameters { images, .. }| Recipe::of([(Pass::baseline(images), Weight::ONE)]),
    };
}
