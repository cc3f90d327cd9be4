//! FOCUS, by Park, Lee, Chun and Choe: Σ_k (f_k − α·f_noise).

use crate::method::{Definition, Images, Parameter, Pass, Recipe, Values, Weight};

pub const DEFINITION: Definition = Definition {
    label: "FOCUS",
    credit: "By Park, Lee, Chun and Choe (arXiv 2508.13744).",
    formula: "the sum of the focused passes, each minus α times the noise pass",
    parameters: &[Parameter::Mask, Parameter::Noise, Parameter::Lambda, Parameter::Alpha],
    recipe,
    ..Definition::USUAL
};

fn recipe(_: &Values, Images { count, .. }: Images) -> Recipe {
    let focused = (0..count).map(|image| (Pass::focused(image, count), Weight::ONE));
    let noise = (Pass::noise(count), Weight::times_alpha(-(count as f64)));
    Recipe::of([(Pass::baseline(count), Weight::ZERO)].into_iter().chain(focused).chain([noise]))
}
