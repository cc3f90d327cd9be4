//! What a user chose, on the command line, in Python or in Rust, and the one step from that to checked settings.

use super::defaults::Defaults;
use super::resolved::{DecodingOptions, Settings};
use crate::error::{Result, misuse};
use crate::method::{Method, MethodSpec, OwnRecipe, Parameter, Scope, Values};
use crate::model::Detail;

/// What is left out takes the method's start, or else the model's default.
#[derive(Debug, Clone, Default)]
pub struct Choices {
    pub method: Option<Method>,
    pub recipe: Option<OwnRecipe>,
    pub labels: bool,
    pub values: Values,
    pub seed: Option<u64>,
    pub temperature: Option<f64>,
    pub max_tokens: Option<usize>,
    pub detail: Option<Detail>,
}

impl Choices {
    /// The settings of one method. A recipe selects itself, and a target selects targeted decoding.
    pub fn resolve(&self, model: &Defaults) -> Result<Settings> {
        let defaults = &model.settings;
        let start = match (self.method, &self.recipe) {
            (Some(method), Some(_)) if method != Method::Recipe => {
                misuse!("a recipe is a method of its own; leave out the method {method}")
            }
            (_, Some(recipe)) => defaults.spec.switched_to_recipe(recipe.clone()),
            (Some(method), None) => defaults.spec.switched_to(method),
            (None, None) if self.values.get(Parameter::Target).is_some() => defaults.spec.switched_to(Method::Targeted),
            (None, None) => defaults.spec.clone(),
        };
        let start = model.applied_to(start);
        Ok(self.resolve_for(std::slice::from_ref(&start), &defaults.with_spec(start.clone()))?.effective())
    }

    /// The settings that `methods` share. A value that none of them reads is refused.
    pub fn resolve_for(&self, methods: &[MethodSpec], defaults: &Settings) -> Result<Settings> {
        for (parameter, value) in self.values.iter().filter(|(parameter, _)| parameter.scope() != Scope::Shared) {
            if !methods.iter().any(|spec| spec.takes(parameter) || spec.fixed().get(parameter) == Some(value)) {
                misuse!("{parameter} goes with the method {}; leave it out", Method::names_of_those_with(parameter));
            }
        }
        let settings = Settings {
            spec: MethodSpec {
                labels: self.labels,
                own_recipe: self.recipe.clone(),
                ..defaults.spec.with(self.values)
            },
            options: DecodingOptions {
                seed: self.seed.unwrap_or(defaults.options.seed),
                temperature: self.temperature.unwrap_or(defaults.options.temperature),
                max_tokens: self.max_tokens.unwrap_or(defaults.options.max_tokens),
                detail: self.detail.unwrap_or(defaults.options.detail),
            },
        };
        settings.check().map(|()| settings)
    }
}
