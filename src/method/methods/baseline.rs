//! The model as it is.

use crate::method::definition::{Definition, Parameters};
use crate::method::pass::PassName;
use crate::method::recipe::{Recipe, Weight};

pub const DEFINITION: Definition = Definition {
    name: "baseline",
    label: "Baseline",
    credit: "The model as it is.",
    formula: "the baseline alone",
    recipe,
    ..Definition::USUAL
};

fn recipe(Parameters { images, .. }: Parameters) -> Recipe {
    Recipe::of_masked_passes(images, |pass| if *pass == PassName::Baseline { Weight::ONE } else { Weight::ZERO })
}
