//! A method with its values.

use super::methods::Method;
use super::own::OwnRecipe;
use super::parameters::declared::{Parameter, Scope, Stops};
use super::parameters::domain::{Domain, Value};
use super::parameters::layers::Layers;
use super::parameters::values::Values;
use super::recipe::{Images, Recipe};
use super::{Mask, Noise};
use crate::error::{Result, misuse};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

const SLIDER_STOPS: u32 = 10;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MethodSpec {
    pub method: Method,
    #[serde(flatten)]
    pub values: Values,
    /// Name each image where it stands, in every pass.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub labels: bool,
    /// The user's recipe, which acts only with `Method::Recipe`.
    #[serde(rename = "recipe", skip_serializing_if = "Option::is_none")]
    pub own_recipe: Option<OwnRecipe>,
}

impl Default for MethodSpec {
    fn default() -> Self {
        Self::of(Method::Focus)
    }
}

impl MethodSpec {
    /// `method` at its starting values.
    pub fn of(method: Method) -> Self {
        Self { method, values: Values::NONE, labels: false, own_recipe: None }.effective()
    }

    pub fn with(&self, values: Values) -> Self {
        Self { values: values.over(self.values), ..self.clone() }
    }

    pub fn with_labels(&self, labels: bool) -> Self {
        Self { labels, ..self.clone() }
    }

    /// `method` at its own start, but with these masks and labels.
    pub fn switched_to(&self, method: Method) -> Self {
        let stays = |parameter: Parameter| parameter.scope() == Scope::Shared && parameter != Parameter::Alpha;
        let values = self.values.only(|parameter| stays(parameter) && self.fixed().get(parameter).is_none());
        Self { method, values, ..self.clone() }.effective()
    }

    pub fn switched_to_recipe(&self, recipe: OwnRecipe) -> Self {
        Self { own_recipe: Some(recipe), ..self.switched_to(Method::Focus) }.switched_to(Method::Recipe)
    }

    /// Drops the values that belong to one question, such as its target.
    pub fn for_any_question(&self) -> Self {
        Self { values: self.values.only(|parameter| parameter.scope() != Scope::Answer), ..self.clone() }
    }

    pub fn recipe_in_use(&self) -> Option<&OwnRecipe> {
        self.own_recipe.as_ref().filter(|_| self.method == Method::Recipe)
    }

    pub fn takes(&self, parameter: Parameter) -> bool {
        self.recipe_in_use().map_or(self.method.takes(parameter), |recipe| recipe.takes(parameter))
    }

    /// The parameters that a user can set for this method.
    pub fn parameters(&self) -> impl Iterator<Item = Parameter> {
        Parameter::all().filter(|&parameter| self.takes(parameter))
    }

    pub fn fixed(&self) -> Values {
        self.recipe_in_use().map_or(self.method.definition().fixed, OwnRecipe::fixed)
    }

    pub fn starts(&self) -> Values {
        let declared = Parameter::all().filter_map(|parameter| Some((parameter, parameter.declaration().start?)));
        self.recipe_in_use().map_or(self.method.definition().starts, OwnRecipe::starts).over(declared.collect())
    }

    /// Fills in the starts, and clears what the method ignores unless every result records it.
    pub fn effective(&self) -> Self {
        let is_kept = |parameter: Parameter| parameter.scope() == Scope::Shared || self.takes(parameter);
        let mut values = self.fixed().over(self.values.over(self.starts()).only(is_kept));
        if values.choice::<Noise>(Parameter::Noise) == Noise::Diffusion {
            values = values.with(Parameter::Mask, Value::Name(Mask::Paper.into_str()));
        }
        Self { method: self.method, values, labels: self.labels, own_recipe: self.recipe_in_use().cloned() }
    }

    /// The values that can change this method's result.
    pub fn acting_values(&self) -> Values {
        self.effective().values.only(|parameter| self.takes(parameter) || self.fixed().get(parameter).is_some())
    }

    /// The values that `tune` could search.
    pub fn searched_values(&self) -> Values {
        self.effective().values.only(|parameter| self.takes(parameter) && parameter.is_searched())
    }

    /// Clips each band of layers to a model of `depth` layers.
    pub fn within(&self, depth: usize) -> Self {
        let bands = self.parameters().filter(|parameter| parameter.domain() == Domain::Layers);
        self.with(bands.map(|own| (own, Value::Layers(Layers::within(self.values.layers(own), depth)))).collect())
    }

    /// Twice the declared end if the method starts in the upper half, so that there is room on both sides.
    pub fn slider_end(&self, parameter: Parameter) -> f64 {
        let Domain::Number { most, slider_end, .. } = parameter.domain() else { return 0.0 };
        if self.starts().number(parameter) > slider_end / 2.0 { most.min(2.0 * slider_end) } else { slider_end }
    }

    /// `stops` for this method, on a model of `depth` layers.
    pub fn stops(&self, parameter: Parameter, stops: Stops, depth: usize) -> Vec<Value> {
        match stops {
            Stops::Numbers(numbers) => numbers.iter().copied().map(Value::Number).collect(),
            Stops::Names(names) => names.iter().copied().map(Value::Name).collect(),
            Stops::Slider => {
                let at = |stop| f64::from(stop) * self.slider_end(parameter) / f64::from(SLIDER_STOPS);
                (0..=SLIDER_STOPS).map(at).map(Value::Number).collect()
            }
            Stops::Bands(counts) => {
                let own = Layers::within(self.effective().values.layers(parameter), depth);
                let bands = counts.iter().flat_map(|&count| Layers::split(depth, count));
                BTreeSet::from_iter(bands.chain([own])).into_iter().map(Value::Layers).collect()
            }
        }
    }

    pub fn check(&self) -> Result<()> {
        if self.method == Method::Recipe && self.own_recipe.is_none() {
            misuse!("the method recipe needs one; give its file with --recipe");
        }
        self.values.check()
    }

    /// Whether its passes depend on which images the question is about.
    pub fn reads_asked_images(&self) -> bool {
        let follows =
            |parameter: Parameter| parameter.domain() == Domain::Image && self.values.get(parameter).is_none();
        self.method.definition().follows_asked_images
            || self.parameters().any(follows)
            || self.recipe_in_use().is_some_and(OwnRecipe::names_asked_images)
    }

    /// The passes and weights for one question.
    pub fn plan(&self, images: Images) -> Result<Recipe> {
        self.check()?;
        if let Some(recipe) = self.recipe_in_use() {
            return recipe.plan(images);
        }
        if self.method.definition().follows_asked_images && images.asked.is_empty() {
            misuse!(
                "the method {} needs the asked images, and the prompt does not settle them; name one in it, or choose \
                 them with --asked",
                self.method
            );
        }
        let mut values = self.effective().values;
        for parameter in self.parameters().filter(|parameter| parameter.domain() == Domain::Image) {
            let only_asked = if let [image] = images.asked { Some(image + 1) } else { None };
            let Some(number) = values.image(parameter).or(only_asked).filter(|own| (1..=images.count).contains(own))
            else {
                misuse!(
                    "{} decoding needs a {parameter} from 1 to {}, the number of the image that the question is about",
                    self.method,
                    images.count
                );
            };
            values = values.with(parameter, Value::Image(number));
        }
        Ok(Recipe { cutoff: values.is_on(Parameter::Cutoff), ..(self.method.definition().recipe)(&values, images) })
    }

    /// The plans for a question about the first image of a pair, and about the second.
    pub fn plan_for_pair(&self) -> Result<[Recipe; 2]> {
        let about = |image| self.for_any_question().plan(Images::of(2, &[image]));
        Ok([about(0)?, about(1)?])
    }
}
