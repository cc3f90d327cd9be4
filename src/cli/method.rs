//! The flags that choose a method, and set its own parameters.

use crate::analysis::Settings;
use crate::dataset::read_text;
use crate::error::{Result, misuse};
use crate::method::{Layers, Method, OwnRecipe, Parameter};
use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use std::path::PathBuf;

fn method_with_credits() -> impl TypedValueParser<Value = Method> {
    let value = |method: Method| {
        let definition = method.definition();
        PossibleValue::new(definition.name).help(format!("Chooses from {}. {}", definition.formula, definition.credit))
    };
    PossibleValuesParser::new(Method::all().map(value)).try_map(Method::try_from)
}

#[derive(Args)]
pub struct LabelsArgument {
    /// Name each image where it stands ("The first image:"), in every pass and for the baseline too
    #[arg(long)]
    pub labels: bool,
}

/// What one method or several may read.
#[derive(Args)]
pub struct ParameterArguments {
    #[command(flatten)]
    labels: LabelsArgument,
    /// A method of your own, as a TOML or JSON file or as JSON text; see docs/recipes.md
    #[arg(long, value_name = "FILE")]
    pub recipe: Option<PathBuf>,
    /// What the delimiter method multiplies the images' markers by [default: 8]
    #[arg(long, allow_negative_numbers = true)]
    gain: Option<f64>,
    /// Where delimiter and isolate act, from 0 [default: 0-3 for delimiter, all for isolate]
    #[arg(long, value_name = "FIRST-LAST")]
    layers: Option<Layers>,
}

#[derive(Args)]
pub struct MethodArguments {
    /// How the passes are weighted [default: focus]
    #[arg(long, value_parser = method_with_credits())]
    method: Option<Method>,
    #[command(flatten)]
    parameters: ParameterArguments,
}

impl ParameterArguments {
    /// `methods` are those that will run. A flag that none of them reads is refused.
    pub fn over(&self, defaults: Settings, methods: &[Method]) -> Result<Settings> {
        let is_read = |parameter| methods.iter().any(|method| method.takes(parameter));
        if self.gain.is_some() && !is_read(Parameter::Gain) {
            misuse!("--gain goes with --method delimiter");
        }
        if self.layers.is_some() && !is_read(Parameter::Layers) {
            misuse!("--layers goes with --method delimiter or isolate");
        }
        let own_recipe =
            self.recipe.as_deref().map(|path| match path.to_str().filter(|text| text.starts_with("{\"")) {
                Some(json) => OwnRecipe::parse(json, "the text of --recipe"),
                None => OwnRecipe::parse(&read_text(path)?, format!("the recipe {}", path.display())),
            });
        Ok(Settings {
            labels: self.labels.labels,
            gain: self.gain,
            layers: self.layers,
            own_recipe: own_recipe.transpose()?,
            ..defaults
        })
    }
}

impl MethodArguments {
    /// The method with its starting values. `target` alone selects targeted decoding, and a recipe itself.
    pub fn over(&self, defaults: Settings, target: Option<usize>) -> Result<Settings> {
        let has_recipe = self.parameters.recipe.is_some();
        let implied = [(has_recipe, Method::RECIPE), (target.is_some(), Method::TARGETED)];
        let implied = implied.into_iter().find_map(|(is_given, method)| is_given.then_some(method));
        let method = self.method.or(implied).unwrap_or(Method::FOCUS);
        if has_recipe && method != Method::RECIPE {
            misuse!("--recipe is a method of its own; leave out --method {method}");
        }
        if target.is_some() && !method.takes(Parameter::Target) {
            misuse!("--target goes with targeted decoding; leave out --method {method}");
        }
        let settings = Settings { method, target, ..self.parameters.over(defaults, &[method])? };
        Ok(Settings { alpha: settings.starting_alpha(), ..settings })
    }
}
