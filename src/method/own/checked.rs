//! A checked recipe, as settings hold it.

use super::file::{DeclaredEdit, DeclaredPass, DeclaredSpan, EditKind, RECIPE_VERSION, RecipeFile};
use crate::error::{Error, Result};
use crate::method::{Images, Parameter, Recipe, Term, Value, Values};
use crate::model::{Head, Span};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "serde_json::Value")]
pub struct OwnRecipe(Arc<RecipeFile>);

impl OwnRecipe {
    /// Reads TOML or JSON. `source` names the text in messages.
    pub fn parse(text: &str, source: impl std::fmt::Display) -> Result<Self> {
        let refusal = |fault: String| Error::Failed(format!("{source} is wrong (see docs/recipes.md): {fault}"));
        RecipeFile::parse(text).map(|file| Self(file.into())).map_err(refusal)
    }

    /// The baseline with `image` cut from the reply in `heads`. An image that was not asked about stands for all such
    /// images, so that the recipe fits other questions too.
    pub fn cutting_heads(heads: &[Head], image: usize, asked: &[usize]) -> Self {
        let span = match asked {
            [only] if *only == image => DeclaredSpan::Asked,
            [_, ..] if !asked.contains(&image) => DeclaredSpan::Unasked,
            _ => DeclaredSpan::Fixed(Span::Image(image)),
        };
        let readers = Some(DeclaredSpan::Fixed(Span::Reply));
        let edit = DeclaredEdit {
            kind: EditKind::Knockout,
            span,
            readers,
            gain: None,
            layers: None,
            heads: Some(heads.into()),
        };
        let pass =
            DeclaredPass { name: Some("f_cut".into()), weight: 1.0, edits: vec![edit], ..DeclaredPass::default() };
        let name = if let [head] = heads { format!("head {head} cut") } else { format!("{} heads cut", heads.len()) };
        let passes = vec![pass];
        Self(RecipeFile { version: RECIPE_VERSION, name, alpha: None, noise: None, cutoff: false, passes }.into())
    }

    pub fn is_one(text: &str) -> bool {
        RecipeFile::parse(text).is_ok()
    }

    pub fn is_written_in(&self, text: &str) -> bool {
        RecipeFile::parse(text).is_ok_and(|file| file == *self.0)
    }

    /// The passes that `text` gives, a line each, or else its fault.
    pub fn preview(text: &str, images: Images) -> Result<String, String> {
        let recipe = RecipeFile::parse(text)?.plan(images)?;
        let line = |Term { pass, weight }: &Term| {
            let sign = if weight.per_alpha < 0.0 { '−' } else { '+' };
            format!("{} ({}): weight {} {sign} {}·α", pass.name, pass.gloss(), weight.constant, weight.per_alpha.abs())
        };
        Ok(recipe.terms.iter().map(line).collect::<Vec<_>>().join("\n"))
    }

    pub fn name(&self) -> &str {
        self.0.name.trim()
    }

    pub fn starts(&self) -> Values {
        self.0.alpha.map(|alpha| (Parameter::Alpha, alpha.into())).into_iter().collect()
    }

    pub fn fixed(&self) -> Values {
        let noise = self.0.noise.map(|noise| (Parameter::Noise, Value::Name(noise.into_str())));
        noise.into_iter().chain(self.0.cutoff.then_some((Parameter::Cutoff, Value::On))).collect()
    }

    pub fn takes(&self, parameter: Parameter) -> bool {
        self.0.passes.iter().any(|pass| match parameter {
            Parameter::Mask | Parameter::Lambda => pass.masked.is_some(),
            Parameter::Noise => pass.masked.is_some() && self.0.noise.is_none(),
            Parameter::Alpha => pass.weight_per_alpha != 0.0,
            _ => false,
        })
    }

    pub fn names_asked_images(&self) -> bool {
        self.0.names_asked_images()
    }

    pub fn plan(&self, images: Images) -> Result<Recipe> {
        self.0.plan(images).map_err(|fault| Error::Usage(format!("the recipe “{}” does not fit: {fault}", self.name())))
    }

    pub fn toml(&self) -> String {
        toml::to_string(&self.0).unwrap_or_default()
    }
}

impl TryFrom<serde_json::Value> for OwnRecipe {
    type Error = String;

    fn try_from(value: serde_json::Value) -> Result<Self, String> {
        RecipeFile::from_value(value)
            .map(|file| Self(file.into()))
            .map_err(|fault| format!("its recipe is wrong: {fault}"))
    }
}
