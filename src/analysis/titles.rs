//! What a method with its settings is called. Only FOCUS is ever called FOCUS.

use super::settings::Settings;
use super::values::Values;
use crate::method::{Method, Parameter};

const LABELS_CREDIT: &str = "Labels are leakscope's own.";

impl Settings {
    fn method_label(&self) -> String {
        self.recipe_in_use().map_or(self.method.label().into(), |recipe| format!("Recipe “{}”", recipe.name()))
    }

    /// Such as "Contrast + labels".
    pub fn label(&self) -> String {
        self.method_label() + if self.labels { " + labels" } else { "" }
    }

    /// The same, to stand within a sentence.
    pub fn phrase(&self) -> String {
        let name = if self.method == Method::BASELINE { "the baseline".into() } else { self.method_label() };
        name + if self.labels { " with labels" } else { "" }
    }

    /// A figure under this method, such as `C_contrast`.
    pub fn symbol(&self, figure: &str) -> String {
        format!("{figure}_{}", self.method)
    }

    pub fn credit(&self) -> String {
        let own = self.method.definition().credit;
        match (self.labels, self.method == Method::BASELINE) {
            (false, _) => own.into(),
            (true, true) => LABELS_CREDIT.into(),
            (true, false) => format!("{own} {LABELS_CREDIT}"),
        }
    }

    /// One line for a caption, with only what acted.
    pub fn summary(&self) -> String {
        let target = self.target.map_or(String::new(), |target| format!(" at image {target}"));
        let cutoff = if self.cutoff { " with cut-off" } else { "" };
        format!("{}{target}{cutoff}, {}", self.label(), self.summary_of_values())
    }

    /// The same, without the method's name.
    pub fn summary_of_values(&self) -> String {
        let Self { mask, noise, seed, temperature, detail, .. } = self;
        let parts = [
            Some(Values { noise: None, ..Values::of(self) }.to_string()).filter(|values| !values.is_empty()),
            (self.takes(Parameter::Layers) && self.effective().layers.is_none()).then(|| "all layers".into()),
            self.takes(Parameter::Lambda).then(|| format!("{mask} mask, {noise} noise")),
            self.draws_at_random().then(|| format!("seed {seed}")),
            Some(if self.is_greedy() { "greedy".into() } else { format!("temperature {temperature}") }),
            Some(format!("{detail} detail")),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}
