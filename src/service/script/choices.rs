//! A script's keywords, as the choices that the command line also makes.

use crate::analysis::Choices;
use crate::dataset::read_text;
use crate::error::{Error, Result, misuse};
use crate::method::{Method, OwnRecipe, Parameter};
use crate::model::Detail;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::path::PathBuf;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum RecipeSource {
    File(PathBuf),
    Fields(Value),
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Keywords {
    method: Option<Method>,
    recipe: Option<RecipeSource>,
    labels: bool,
    seed: Option<u64>,
    temperature: Option<f64>,
    max_tokens: Option<usize>,
    detail: Option<Detail>,
    #[serde(flatten)]
    parameters: Map<String, Value>,
}

impl Keywords {
    pub fn choices(self) -> Result<Choices> {
        let Self { method, recipe, labels, seed, temperature, max_tokens, detail, parameters } = self;
        let recipe = match recipe {
            Some(RecipeSource::File(path)) => {
                Some(OwnRecipe::parse(&read_text(&path)?, format!("the recipe {}", path.display()))?)
            }
            Some(RecipeSource::Fields(fields)) => Some(OwnRecipe::parse(&fields.to_string(), "the recipe")?),
            None => None,
        };
        let mut choices =
            Choices { method, recipe, labels, seed, temperature, max_tokens, detail, ..Choices::default() };
        for (keyword, json) in &parameters {
            // Python writes `lambda_`, since `lambda` is one of its own words.
            let Some(parameter) = Parameter::named(keyword.trim_end_matches('_')) else {
                misuse!("there is no setting {keyword:?}; docs/python.md lists them");
            };
            let refusal = |remedy| Error::Usage(format!("{keyword} is wrong: {remedy}"));
            choices.values.set(parameter, parameter.domain().read(json).map_err(refusal)?);
        }
        Ok(choices)
    }
}
