//! f_t − α·f_noise: a control of ours that is told which image is meant. It is never labelled FOCUS.

use crate::method::definition::{Definition, Parameter, Parameters};
use crate::method::pass::PassName;
use crate::method::recipe::{Recipe, Weight};

pub const DEFINITION: Definition = Definition {
    name: "targeted",
    label: "Targeted",
    credit: "A control of leakscope's own, which is told which image is meant.",
    formula: "the target's focused pass minus α times the noise pass",
    parameters: &[Parameter::Lambda, Parameter::Alpha, Parameter::Target],
    recipe,
    ..Definition::USUAL
};

fn recipe(Parameters { images, target, .. }: Parameters) -> Recipe {
    Recipe::of_masked_passes(images, |pass| match pass {
        PassName::Focused(image) if *image == target => Weight::ONE,
        PassName::Noise => Weight::times_alpha(-1.0),
        _ => Weight::ZERO,
    })
}
