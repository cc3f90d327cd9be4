//! What a method's file declares.

use super::mask::Noise;
use super::recipe::Recipe;

/// A setting that only some methods read. The others have it cleared, and the window hides it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Parameter {
    Target,
    Cutoff,
}

/// What a recipe is made from.
#[derive(Debug, Clone, Copy)]
pub struct Parameters {
    pub images: usize,
    /// From 0.
    pub target: usize,
    pub cutoff: bool,
}

pub struct Definition {
    /// In flags, JSON and stored files, so it never changes.
    pub name: &'static str,
    pub label: &'static str,
    /// What `f_final` is, in words.
    pub formula: &'static str,
    pub parameters: &'static [Parameter],
    /// The noise that it always masks with, if it has one of its own.
    pub noise: Option<Noise>,
    pub recipe: fn(Parameters) -> Recipe,
}
