//! No image can attend to another. MIMIC trains with such a mask; without training it is a control.

use crate::method::{Definition, Images, Layers, Parameter, Recipe, Values};
use crate::model::{Edit, Span};

pub const DEFINITION: Definition = Definition {
    label: "Isolation",
    credit: "The mask that MIMIC (anurag-198/MIMIC) trains with. Without that training it is a control.",
    formula: "the pass in which no image can attend to another",
    parameters: &[Parameter::Layers],
    recipe,
    ..Definition::USUAL
};

fn recipe(values: &Values, images: Images) -> Recipe {
    let layers = Layers::range(values.layers(Parameter::Layers));
    let cut = Edit::knockout(Span::Images, Span::Images, layers);
    Recipe::of_edited_pass("f_isolated", images.count, Some(cut))
}
