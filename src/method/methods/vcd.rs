//! The FOCUS paper's variant of visual contrastive decoding: (1 + α)·baseline − α·f_noise.

use crate::method::definition::{Definition, Parameter, Parameters};
use crate::method::mask::Noise;
use crate::method::pass::PassName;
use crate::method::recipe::{Recipe, Weight};

pub const DEFINITION: Definition = Definition {
    name: "vcd",
    label: "VCD variant",
    credit: "The FOCUS paper's variant of visual contrastive decoding, by Leng and others (2023).",
    formula: "1 + α times the baseline, minus α times the noise pass",
    parameters: &[Parameter::Lambda, Parameter::Alpha, Parameter::Cutoff],
    noise: Some(Noise::Diffusion),
    recipe,
    ..Definition::USUAL
};

fn recipe(Parameters { images, cutoff, .. }: Parameters) -> Recipe {
    let weight = |pass: &PassName| match pass {
        PassName::Baseline => Weight { constant: 1.0, per_alpha: 1.0 },
        PassName::Noise => Weight::times_alpha(-1.0),
        _ => Weight::ZERO,
    };
    Recipe { cutoff, ..Recipe::of_masked_passes(images, weight) }
}
