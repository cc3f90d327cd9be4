//! FOCUS, by Park, Lee, Chun and Choe: Σ_k (f_k − α·f_noise).

use crate::method::definition::{Definition, Parameter, Parameters};
use crate::method::pass::PassName;
use crate::method::recipe::{Recipe, Weight};

pub const DEFINITION: Definition = Definition {
    name: "focus",
    label: "FOCUS",
    credit: "By Park, Lee, Chun and Choe (arXiv 2508.13744).",
    formula: "the sum of the focused passes, each minus α times the noise pass",
    parameters: &[Parameter::Lambda, Parameter::Alpha],
    recipe,
    ..Definition::USUAL
};

fn recipe(Parameters { images, .. }: Parameters) -> Recipe {
    Recipe::of_masked_passes(images, |pass| match pass {
        PassName::Focused(_) => Weight::ONE,
        PassName::Noise => Weight::times_alpha(-(images as f64)),
        _ => Weight::ZERO,
    })
}
