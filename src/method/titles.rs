//! What a method is called. Only FOCUS is ever called FOCUS.

use super::methods::Method;
use super::spec::MethodSpec;

const LABELS_CREDIT: &str = "Labels are leakscope's own.";

impl MethodSpec {
    /// What its name is made of. Lists of methods are in this order.
    pub fn identity(&self) -> (Method, Option<String>, bool) {
        (self.method, self.recipe_in_use().map(|recipe| recipe.name().into()), self.labels)
    }

    fn method_label(&self) -> String {
        self.recipe_in_use().map_or(self.method.definition().label.into(), |own| format!("Recipe “{}”", own.name()))
    }

    /// Such as "Contrast + labels".
    pub fn label(&self) -> String {
        self.method_label() + if self.labels { " + labels" } else { "" }
    }

    /// The same, to stand within a sentence.
    pub fn phrase(&self) -> String {
        let name = match self.method {
            Method::Baseline => "the baseline".into(),
            Method::Gate => "the gate".into(),
            Method::Alone => "the image alone".into(),
            _ => self.method_label(),
        };
        name + if self.labels { " with labels" } else { "" }
    }

    /// A figure under this method, such as `C_contrast`.
    pub fn symbol(&self, figure: &str) -> String {
        format!("{figure}_{}", self.method)
    }

    pub fn credit(&self) -> String {
        let own = self.method.definition().credit;
        match (self.labels, self.method == Method::Baseline) {
            (false, _) => own.into(),
            (true, true) => LABELS_CREDIT.into(),
            (true, false) => format!("{own} {LABELS_CREDIT}"),
        }
    }
}
