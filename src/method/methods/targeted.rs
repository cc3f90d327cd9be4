//! f_t − α·f_noise: a control of ours that is told which image is meant. It is never labelled FOCUS.

use crate::method::{Definition, Images, Parameter, Pass, Recipe, Values, Weight};

pub const DEFINITION: Definition = Definition {
    label: "Targeted",
    credit: "A control of leakscope's own, which is told which image is meant.",
    formula: "the target's focused pass minus α times the noise pass",
    parameters: &[Parameter::Mask, Parameter::Noise, Parameter::Lambda, Parameter::Alpha, Parameter::Target],
    recipe,
    ..Definition::USUAL
};

fn recipe(values: &Values, Images { count, .. }: Images) -> Recipe {
    let target = values.image(Parameter::Target).map_or(0, |number| number - 1);
    Recipe::of([
        (Pass::baseline(count), Weight::ZERO),
        (Pass::focused(target, count), Weight::ONE),
        (Pass::noise(count), Weight::times_alpha(-1.0)),
    ])
}
