//! A checked recipe, as settings hold it.

use super::file::RecipeFile;
use crate::error::{Error, Result};
use crate::method::definition::Parameter;
use crate::method::mask::Noise;
use crate::method::recipe::{Recipe, Term};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::sync::{Mutex, PoisonError};

/// Settings are copied in every frame and query, so each distinct recipe is kept once, for the life of the program.
/// It takes a few hundred bytes, and only a user's action adds one.
static KEPT: Mutex<Vec<&'static RecipeFile>> = Mutex::new(Vec::new());

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value")]
pub struct OwnRecipe(&'static RecipeFile);

impl OwnRecipe {
    /// From TOML or JSON. `source` names it in messages.
    pub fn parse(text: &str, source: impl std::fmt::Display) -> Result<Self> {
        let refusal = |fault: String| Error::Failed(format!("{source} is wrong (see docs/recipes.md): {fault}"));
        RecipeFile::parse(text).map(Self::keep).map_err(refusal)
    }

    pub fn is_one(text: &str) -> bool {
        RecipeFile::parse(text).is_ok()
    }

    pub fn is_written_in(self, text: &str) -> bool {
        RecipeFile::parse(text).is_ok_and(|file| file == *self.0)
    }

    /// The passes that `text` gives for `images` images, a line each, or else its fault. Nothing is kept.
    pub fn preview(text: &str, images: usize) -> Result<String, String> {
        let file = RecipeFile::parse(text)?;
        file.check_fit(images)?;
        let line = |Term { pass, weight }: &Term| {
            let sign = if weight.per_alpha < 0.0 { '−' } else { '+' };
            format!("{} ({}): weight {} {sign} {}·α", pass.name, pass.gloss(), weight.constant, weight.per_alpha.abs())
        };
        Ok(file.expand(images).terms.iter().map(line).collect::<Vec<_>>().join("\n"))
    }

    fn keep(file: RecipeFile) -> Self {
        let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(same) = kept.iter().find(|other| ***other == file) {
            return Self(same);
        }
        let file = &*Box::leak(Box::new(file));
        kept.push(file);
        Self(file)
    }

    pub fn name(self) -> &'static str {
        self.0.name.trim()
    }

    pub fn alpha(self) -> Option<f64> {
        self.0.alpha
    }

    pub fn noise(self) -> Option<Noise> {
        self.0.noise
    }

    pub fn cuts_off(self) -> bool {
        self.0.cutoff
    }

    pub fn takes(self, parameter: Parameter) -> bool {
        self.0.passes.iter().any(|pass| match parameter {
            Parameter::Lambda => pass.masked.is_some(),
            Parameter::Alpha => pass.weight_per_alpha != 0.0,
            _ => false,
        })
    }

    pub fn check_fit(self, images: usize) -> Result<()> {
        let refusal = |fault: String| Error::Usage(format!("the recipe “{}” does not fit: {fault}", self.name()));
        self.0.check_fit(images).map_err(refusal)
    }

    pub fn expand(self, images: usize) -> Recipe {
        self.0.expand(images)
    }

    pub fn toml(self) -> String {
        toml::to_string(self.0).unwrap_or_default()
    }
}

impl TryFrom<Value> for OwnRecipe {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        RecipeFile::from_value(value).map(Self::keep).map_err(|fault| format!("its recipe is wrong: {fault}"))
    }
}
