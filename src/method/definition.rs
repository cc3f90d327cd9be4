//! What a method's file declares.

use super::parameters::declared::Parameter;
use super::parameters::values::Values;
use super::recipe::{Images, Recipe};

pub struct Definition {
    pub label: &'static str,
    /// Whose method it is, as a sentence.
    pub credit: &'static str,
    /// What `f_final` is, in words.
    pub formula: &'static str,
    /// What α sets, in two or three words.
    pub alpha_meaning: &'static str,
    /// The parameters that a user can set.
    pub parameters: &'static [Parameter],
    /// Where those start, if not where they are declared to.
    pub starts: Values,
    /// Values that it has whatever the settings say.
    pub fixed: Values,
    /// Its passes depend on the asked images, which must therefore be known.
    pub follows_asked_images: bool,
    pub recipe: fn(&Values, Images) -> Recipe,
}

impl Definition {
    /// Defaults for the fields that a method leaves out.
    pub const USUAL: Self = Self {
        label: "",
        credit: "",
        formula: "",
        alpha_meaning: "noise subtraction",
        parameters: &[],
        starts: Values::NONE,
        fixed: Values::NONE,
        follows_asked_images: false,
        recipe: |_, images| Recipe::baseline(images.count),
    };
}
