//! Delimiter token scaling, by Lee, Park, Hwang, Kim, Oh and Choe. The starting values are their example's.

use crate::method::{Definition, Images, Layers, Parameter, Recipe, Value, Values};
use crate::model::{Edit, Span};

pub const DEFINITION: Definition = Definition {
    label: "Delimiter scaling",
    credit: "By Lee, Park, Hwang, Kim, Oh and Choe (ICLR 2026).",
    formula: "the pass in which the markers around the images are scaled",
    parameters: &[Parameter::Gain, Parameter::Layers],
    starts: Values::NONE.with(Parameter::Layers, Value::Layers(Layers { first: 0, last: 3 })),
    recipe,
    ..Definition::USUAL
};

fn recipe(values: &Values, images: Images) -> Recipe {
    let gain = values.number(Parameter::Gain) as f32;
    let scaling = Edit::Scale { span: Span::Delimiters, gain, layers: Layers::range(values.layers(Parameter::Layers)) };
    // As in the authors' code, a single image is left alone.
    Recipe::of_edited_pass("f_scaled", images.count, (images.count > 1).then_some(scaling))
}
