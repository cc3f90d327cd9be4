//! A script's settings. Those that it leaves out are the model's defaults, or the method's.

use crate::analysis::Settings;
use crate::dataset::read_text;
use crate::error::{Result, misuse};
use crate::method::{Layers, Mask, Method, Noise, OwnRecipe, Parameter};
use crate::model::Detail;
use serde::Deserialize;
use serde_json::Value;
use std::path::PathBuf;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum RecipeSource {
    File(PathBuf),
    Fields(Value),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Choices {
    method: Option<String>,
    recipe: Option<RecipeSource>,
    labels: bool,
    target: Option<usize>,
    gain: Option<f64>,
    layers: Option<String>,
    cutoff: bool,
    mask: Option<Mask>,
    noise: Option<Noise>,
    #[serde(rename = "lambda_")]
    lambda: Option<f64>,
    alpha: Option<f64>,
    seed: Option<u64>,
    temperature: Option<f64>,
    max_tokens: Option<usize>,
    detail: Option<Detail>,
}

impl Choices {
    fn method(&self, defaults: Settings) -> Result<Settings> {
        let recipe = match (&self.recipe, &self.method) {
            (Some(_), Some(method)) => misuse!("a recipe is a method of its own; leave out method={method:?}"),
            (Some(RecipeSource::File(path)), None) => {
                OwnRecipe::parse(&read_text(path)?, format!("the recipe {}", path.display()))?
            }
            (Some(RecipeSource::Fields(fields)), None) => OwnRecipe::parse(&fields.to_string(), "the recipe")?,
            (None, None) if self.target.is_some() => return Ok(defaults.starting(Method::TARGETED)),
            (None, None) => return Ok(defaults),
            (None, Some(name)) => {
                let Some(method) = Method::built_in().find(|method| method.to_string() == *name) else {
                    let known: Vec<String> = Method::built_in().map(|method| method.to_string()).collect();
                    misuse!("there is no method {name:?}; give one of: {}", known.join(" "));
                };
                return Ok(defaults.starting(method));
            }
        };
        Ok(defaults.starting_recipe(recipe))
    }

    pub fn over(&self, defaults: Settings) -> Result<Settings> {
        let start = self.method(defaults)?;
        let Self { labels, target, gain, cutoff, .. } = *self;
        for (name, is_given, is_read) in [
            ("target", target.is_some(), start.takes(Parameter::Target)),
            ("gain", gain.is_some(), start.takes(Parameter::Gain)),
            ("layers", self.layers.is_some(), start.takes(Parameter::Layers)),
            ("cutoff", cutoff, Settings { cutoff, ..start }.effective().cutoff),
        ] {
            if is_given && !is_read {
                misuse!("the method {} takes no {name}; leave it out", start.method);
            }
        }
        let layers = match self.layers.as_deref().map(str::parse::<Layers>).transpose() {
            Ok(layers) => layers,
            Err(fault) => misuse!("layers is wrong: {fault}"),
        };
        Ok(Settings {
            mask: self.mask.unwrap_or(start.mask),
            noise: self.noise.unwrap_or(start.noise),
            lambda: self.lambda.unwrap_or(start.lambda),
            alpha: self.alpha.unwrap_or(start.alpha),
            seed: self.seed.unwrap_or(start.seed),
            temperature: self.temperature.unwrap_or(start.temperature),
            max_tokens: self.max_tokens.unwrap_or(start.max_tokens),
            detail: self.detail.unwrap_or(start.detail),
            labels,
            target,
            gain,
            layers,
            cutoff,
            ..start
        })
    }
}
