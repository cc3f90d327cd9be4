//! The FOCUS paper's variant of visual contrastive decoding: (1 + α)·baseline − α·f_noise.

use crate::method::{Definition, Images, Mask, Noise, Parameter, Pass, Recipe, Value, Values, Weight};

pub const DEFINITION: Definition = Definition {
    label: "VCD variant",
    credit: "The FOCUS paper's variant of visual contrastive decoding, by Leng and others (2023).",
    formula: "1 + α times the baseline, minus α times the noise pass",
    parameters: &[Parameter::Lambda, Parameter::Alpha, Parameter::Cutoff],
    fixed: Values::NONE
        .with(Parameter::Mask, Value::Name(Mask::Paper.into_str()))
        .with(Parameter::Noise, Value::Name(Noise::Diffusion.into_str())),
    recipe,
    ..Definition::USUAL
};

fn recipe(_: &Values, Images { count, .. }: Images) -> Recipe {
    let baseline = Weight { constant: 1.0, per_alpha: 1.0 };
    Recipe::of([(Pass::baseline(count), baseline), (Pass::noise(count), Weight::times_alpha(-1.0))])
}
