//! Users' own recipes. See docs/recipes.md.

mod check;
mod expand;
mod file;
mod shared;

pub use check::MAX_GAIN;
pub use shared::OwnRecipe;
