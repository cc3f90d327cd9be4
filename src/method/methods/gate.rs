//! The gate, ours: the question and the reply cannot attend to the images that were not asked about.

use crate::method::{Definition, Images, Layers, Recipe, Values};
use crate::model::{Edit, Span};

pub const DEFINITION: Definition = Definition {
    label: "Gate",
    credit: "The gate is leakscope's own. It is told which images are meant.",
    formula: "the pass in which the question and the reply cannot attend to the other images",
    follows_asked_images: true,
    recipe,
    ..Definition::USUAL
};

fn recipe(_: &Values, images: Images) -> Recipe {
    let cuts = |image: usize| {
        let cut = |readers| Edit::knockout(Span::Image(image), readers, Layers::range(None));
        [Span::Question, Span::Reply].map(cut)
    };
    Recipe::of_edited_pass("f_gated", images.count, images.unasked().into_iter().flat_map(cuts))
}
