//! The flags that choose a method, and set its own parameters.

use super::args::RunArguments;
use super::parameters::MethodValues;
use crate::analysis::Choices;
use crate::dataset::read_text;
use crate::error::Result;
use crate::method::{Method, OwnRecipe};
use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use std::path::PathBuf;

fn method_with_credits() -> impl TypedValueParser<Value = Method> {
    let value = |method: Method| {
        let definition = method.definition();
        PossibleValue::new(method.to_string())
            .help(format!("Chooses from {}. {}", definition.formula, definition.credit))
    };
    PossibleValuesParser::new(Method::all().map(value)).try_map(|name| name.parse::<Method>())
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
    recipe: Option<PathBuf>,
    #[command(flatten)]
    values: MethodValues,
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
    pub fn choices(&self, run: &RunArguments) -> Result<Choices> {
        let recipe = self.recipe.as_deref().map(|path| match path.to_str().filter(|text| text.starts_with("{\"")) {
            Some(json) => OwnRecipe::parse(json, "the text of --recipe"),
            None => OwnRecipe::parse(&read_text(path)?, format!("the recipe {}", path.display())),
        });
        let shared = run.choices();
        let values = self.values.0.over(shared.values);
        Ok(Choices { recipe: recipe.transpose()?, labels: self.labels.labels, values, ..shared })
    }
}

impl MethodArguments {
    pub fn choices(&self, run: &RunArguments) -> Result<Choices> {
        Ok(Choices { method: self.method, ..self.parameters.choices(run)? })
    }
}
