//! Users' own recipes. See docs/recipes.md.

mod check;
mod checked;
mod expand;
mod file;

pub use checked::OwnRecipe;
