//! Reads a recipe, and names the field of whatever is wrong with it.

use super::file::{
    DeclaredEdit, DeclaredPass, DeclaredSpan, EditKind, Factor, Masked, Order, RECIPE_VERSION, RecipeFile, Repeat,
};
use crate::method::parameters::declared::{MAX_ALPHA, MAX_GAIN};
use crate::method::{Images, PassName, Recipe};
use crate::model::Span;
use serde_json::Value;
use serde_path_to_error::Segment;

const MAX_WEIGHT: f64 = 1000.0;
const MAX_PASSES: usize = 64;
/// Counts the repeats of `for_each`, and allows a few such passes on the most images.
const MAX_EXPANDED_PASSES: usize = 256;
/// Counts an edit once for each image that `"asked"` or `"unasked"` stands for.
const MAX_EDITS: usize = 64;
const MAX_HEADS: usize = 4096;
const MAX_NAME_LETTERS: usize = 24;

/// The field, and then what is wrong with it.
type Checked<T = ()> = Result<T, String>;

fn require(holds: bool, field: &str, remedy: impl std::fmt::Display) -> Checked {
    if holds { Ok(()) } else { Err(format!("{field}: {remedy}")) }
}

fn check_name(name: &str) -> Checked {
    let fits = (1..=MAX_NAME_LETTERS).contains(&name.trim().chars().count());
    require(
        fits && !name.contains(char::is_control),
        "name",
        format!("use 1 to {MAX_NAME_LETTERS} characters, on one line"),
    )
}

/// Checks each of `items`, which are numbered from 1 in messages.
fn check_each<T>(what: &str, items: &[T], check: impl Fn(&T) -> Checked) -> Checked {
    (1..).zip(items).try_for_each(|(number, item)| check(item).map_err(|fault| format!("{what} {number}, {fault}")))
}

impl RecipeFile {
    /// Reads TOML or JSON.
    pub fn parse(text: &str) -> Checked<Self> {
        let value = if text.trim_start().starts_with('{') {
            serde_json::from_str(text).map_err(|cause| format!("it is not valid JSON: {cause}"))?
        } else {
            toml::from_str(text).map_err(|cause| format!("it is neither JSON nor valid TOML: {cause}"))?
        };
        Self::from_value(value)
    }

    pub fn from_value(value: Value) -> Checked<Self> {
        // First, since another version may have other fields.
        let remedy = match value["version"].as_u64() {
            Some(version) if version > RECIPE_VERSION => format!("it is {version}; update leakscope to read that"),
            _ => format!("give the number {RECIPE_VERSION}, at the top"),
        };
        require(value["version"] == RECIPE_VERSION, "version", remedy)?;
        let file: Self = serde_path_to_error::deserialize(value).map_err(|error| {
            let step = |segment: &Segment| match segment {
                Segment::Seq { index } => format!(" {}", index + 1),
                other => format!(", {other}"),
            };
            let field: String = error.path().iter().map(step).collect();
            format!("{}: {}", field.strip_prefix(", ").unwrap_or("at the top"), error.inner())
        })?;
        file.check().map(|()| file)
    }

    fn check(&self) -> Checked {
        check_name(&self.name)?;
        let alpha_fits = self.alpha.is_none_or(|alpha| (0.0..=MAX_ALPHA).contains(&alpha));
        require(alpha_fits, "alpha", format!("give a number from 0 to {MAX_ALPHA}"))?;
        require((1..=MAX_PASSES).contains(&self.passes.len()), "pass", format!("give 1 to {MAX_PASSES} passes"))?;
        check_each("pass", &self.passes, |pass| {
            let namesakes = self.passes.iter().filter(|other| pass.name.is_some() && other.name == pass.name);
            require(namesakes.count() < 2, "name", "another pass has the same; give each its own")?;
            pass.check()
        })?;
        let has_weight = self.passes.iter().any(|pass| pass.weight != 0.0 || pass.weight_per_alpha != 0.0);
        require(has_weight, "weight", "every pass has 0; give one a weight, or a weight_per_alpha")
    }

    pub fn names_asked_images(&self) -> bool {
        self.passes.iter().any(DeclaredPass::names_asked_images)
    }

    /// Its passes for one question, if it fits that.
    pub fn plan(&self, images: Images) -> Checked<Recipe> {
        let count = images.count;
        let remedy = "the prompt does not say which images it is about; name them there, or give --asked";
        require(!self.names_asked_images() || !images.asked.is_empty(), "asked", remedy)?;
        check_each("pass", &self.passes, |pass| pass.check_fit(images))?;
        let passes: usize = self.passes.iter().map(|pass| pass.repeats(images).len()).sum();
        let remedy = format!(
            "with {count} images it has {passes} passes, over the limit of {MAX_EXPANDED_PASSES}; use fewer passes with \
             for_each, or fewer images"
        );
        require(passes <= MAX_EXPANDED_PASSES, "pass", remedy)?;
        let recipe = self.expand(images);
        let remedy = "two passes end up with one name; give names that do not end in a digit";
        require(recipe.is_well_formed(count), "name", remedy)?;
        let has_weight = recipe.weights(0.0).into_iter().chain(recipe.weights(1.0)).any(|weight| weight != 0.0);
        require(has_weight, "weight", format!("with {count} images the weights cancel; change one"))?;
        Ok(recipe)
    }
}

impl DeclaredPass {
    fn check(&self) -> Checked {
        if let Some(name) = &self.name {
            check_name(name)?;
            let is_the_papers = !matches!(PassName::from(name.clone()), PassName::Other(_));
            let is_free = name != "f_final" && (!is_the_papers || self.may_be_the_papers(name));
            require(is_free, "name", format!("{name} stands for another pass; choose another name, or none"))?;
        }
        for (field, weight) in [("weight", self.weight), ("weight_per_alpha", self.weight_per_alpha)] {
            require(weight.abs() <= MAX_WEIGHT, field, format!("give a number from -{MAX_WEIGHT} to {MAX_WEIGHT}"))?;
        }
        let has_own = self.for_each.is_some_and(|repeat| repeat != Repeat::Rotation);
        let needs_own = matches!(self.masked, Some(Masked::Own | Masked::Others));
        require(has_own || !needs_own, "masked", "\"own\" and \"others\" need for_each = \"image\"; add it")?;
        require(has_own || self.images != Some(Order::Own), "images", "\"own\" needs for_each = \"image\"; add it")?;
        let is_lone_mean = self.times == Some(Factor::Mean) && self.for_each.is_none();
        require(!is_lone_mean, "times", "a mean is over repeats; add for_each, or leave this out")?;
        for (field, numbers) in self.numbers() {
            require(!numbers.contains(&0), field, "images and places count from 1; add 1 to each")?;
        }
        check_each("edit", &self.edits, |edit| edit.check(has_own))
    }

    /// Whether it sees what `name`, one of the paper's, says.
    fn may_be_the_papers(&self, name: &str) -> bool {
        let sees_that = match (PassName::from(name.to_owned()), &self.masked) {
            (PassName::Baseline, None) | (PassName::Noise, Some(Masked::All)) => true,
            (PassName::Focused(clean), Some(Masked::Places(places))) => !places.contains(&(clean + 1)),
            _ => false,
        };
        let is_in_order = match &self.images {
            Some(Order::Listed(order)) => order.iter().copied().eq(1..=order.len()),
            other => other.is_none(),
        };
        sees_that && is_in_order && self.for_each.is_none() && self.edits.is_empty()
    }

    /// The images and places that its lists name, by field.
    fn numbers(&self) -> [(&'static str, &[usize]); 2] {
        let order = if let Some(Order::Listed(order)) = &self.images { &order[..] } else { &[] };
        let masked = if let Some(Masked::Places(places)) = &self.masked { &places[..] } else { &[] };
        [("images", order), ("masked", masked)]
    }

    fn names_asked_images(&self) -> bool {
        let mut spans = self.edits.iter().flat_map(DeclaredEdit::spans);
        matches!(self.for_each, Some(Repeat::Asked | Repeat::Unasked))
            || matches!(self.images, Some(Order::Asked | Order::Unasked))
            || matches!(self.masked, Some(Masked::Asked | Masked::Unasked))
            || spans.any(|(_, span)| matches!(span, DeclaredSpan::Asked | DeclaredSpan::Unasked))
    }

    fn check_fit(&self, images: Images) -> Checked {
        let repeats =
            |edit: &DeclaredEdit| edit.spans().map(|(_, span)| span.expand(0, images).len()).product::<usize>();
        let edits: usize = self.edits.iter().map(repeats).sum();
        require(edits <= MAX_EDITS, "edit", format!("give at most {MAX_EDITS} edits; these come to {edits}"))?;
        let images = images.count;
        if let Some(Order::Listed(order)) = &self.images {
            let remedy = format!("it fills {} places, and the prompt has {images}; give as many images", order.len());
            require(order.len() == images, "images", remedy)?;
        }
        let remedy = || format!("the prompt has {images} images; name one from 1 to {images}");
        for (field, numbers) in self.numbers() {
            require(numbers.iter().all(|&number| number <= images), field, remedy())?;
        }
        check_each("edit", &self.edits, |edit| {
            edit.spans().try_for_each(|(field, span)| {
                require(!matches!(span, DeclaredSpan::Fixed(Span::Image(place)) if place >= images), field, remedy())
            })
        })
    }
}

impl DeclaredEdit {
    fn spans(&self) -> impl Iterator<Item = (&'static str, DeclaredSpan)> {
        [("span", self.span)].into_iter().chain(self.readers.map(|readers| ("readers", readers)))
    }

    fn check(&self, has_own: bool) -> Checked {
        match self.kind {
            EditKind::Knockout => {
                require(self.readers.is_some(), "readers", "say which span cannot attend, such as \"reply\"")?;
                require(self.gain.is_none(), "gain", "a knockout has none; leave it out")?;
                if let Some(heads) = &self.heads {
                    require((1..=MAX_HEADS).contains(&heads.len()), "heads", format!("name 1 to {MAX_HEADS} heads"))?;
                    require(self.layers.is_none(), "layers", "each of the heads names its layer; leave this out")?;
                }
            }
            EditKind::Scale => {
                let has_gain = self.gain.is_some_and(|gain| gain.abs() <= MAX_GAIN);
                require(has_gain, "gain", format!("give a number from -{MAX_GAIN} to {MAX_GAIN}"))?;
                require(self.readers.is_none(), "readers", "a scaling has none; leave them out")?;
                require(self.heads.is_none(), "heads", "only a knockout has them; leave them out")?;
            }
        }
        self.spans().try_for_each(|(field, span)| {
            require(has_own || span != DeclaredSpan::Own, field, "\"own\" needs for_each = \"image\"; add it")
        })
    }
}
