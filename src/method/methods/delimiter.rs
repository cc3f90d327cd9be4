//! Delimiter token scaling, by Lee, Park, Hwang, Kim, Oh and Choe. The starting values are their example's.

use crate::method::definition::{Definition, Parameter, Parameters};
use crate::method::layers::Layers;
use crate::method::recipe::Recipe;
use crate::model::{Edit, Span};

pub const DEFINITION: Definition = Definition {
    name: "delimiter",
    label: "Delimiter scaling",
    credit: "By Lee, Park, Hwang, Kim, Oh and Choe (ICLR 2026).",
    formula: "the pass in which the markers around the images are scaled",
    parameters: &[Parameter::Gain, Parameter::Layers],
    gain: 8.0,
    layers: Some(Layers { first: 0, last: 3 }),
    recipe,
    ..Definition::USUAL
};

fn recipe(Parameters { images, gain, layers, .. }: Parameters) -> Recipe {
    let scaling = Edit::Scale { span: Span::Delimiters, gain, layers: Layers::range(layers) };
    // As in the authors' code, a single image is left alone.
    Recipe::of_edited_pass("f_scaled", images, (images > 1).then_some(scaling))
}
