//! Order contrast, ours: (1 + α)·baseline − α·(the mean of the passes with the images rotated through the places).
//! What does not depend on the order is left as it is, and what does is amplified.

use crate::method::{Definition, Images, Parameter, Pass, PassName, Recipe, Value, Values, Weight};

pub const DEFINITION: Definition = Definition {
    label: "Contrast",
    credit: "Order contrast is leakscope's own.",
    formula: "1 + α times the baseline, minus α times the mean of the rotated orders",
    parameters: &[Parameter::Alpha],
    alpha_meaning: "order contrast",
    starts: Values::NONE.with(Parameter::Alpha, Value::Number(1.0)),
    fixed: Values::NONE.with(Parameter::Cutoff, Value::On),
    recipe,
    ..Definition::USUAL
};

fn recipe(_: &Values, Images { count: images, .. }: Images) -> Recipe {
    let rotation = |by: usize| {
        let mut pass = Pass { name: PassName::Other(format!("f_rot{by}")), ..Pass::baseline(images) };
        pass.views.rotate_left(by);
        (pass, Weight::times_alpha(-1.0 / (images - 1) as f64))
    };
    // One image has no other order.
    let baseline = Weight { constant: 1.0, per_alpha: if images > 1 { 1.0 } else { 0.0 } };
    Recipe::of([(Pass::baseline(images), baseline)].into_iter().chain((1..images).map(rotation)))
}
