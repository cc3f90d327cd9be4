//! Only the asked images are sent. A question about each image becomes one request for each.

use crate::method::{Definition, Images, Pass, Recipe, Sent, Values, Weight};

pub const DEFINITION: Definition = Definition {
    label: "Alone",
    credit: "The model as it is, sent only the asked image, with the reference rewritten.",
    formula: "the pass that is sent only the asked image",
    follows_asked_images: true,
    recipe,
    ..Definition::USUAL
};

fn recipe(_: &Values, Images { count, asked, is_each }: Images) -> Recipe {
    let sent = match () {
        () if is_each => Sent::EachAlone,
        () if asked.len() < count => Sent::Only,
        () => Sent::All,
    };
    Recipe::of([(Pass::baseline(count), Weight::ZERO), (Pass::alone(asked, sent), Weight::ONE)])
}
