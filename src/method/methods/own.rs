//! Stands for a user's recipe, which the settings hold and which gives the passes.

use crate::method::Definition;

pub const DEFINITION: Definition = Definition {
    label: "Recipe",
    credit: "Your own recipe.",
    formula: "the recipe's passes, each times its weight",
    alpha_meaning: "in the recipe's weights",
    ..Definition::USUAL
};
