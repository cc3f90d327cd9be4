//! The methods whose answers stand side by side. The selected one has the window's settings, its plots and its sliders.

use super::editor::{Editor, fitted};
use crate::analysis::{Comparison, Settings};
use crate::method::{Method, MethodSpec, Parameter, Value, Values};

/// The methods in the order of their rows, each once. Of two with one name, the first stays.
pub fn in_rows(specs: impl IntoIterator<Item = MethodSpec>) -> Vec<MethodSpec> {
    let mut specs = Vec::from_iter(specs);
    specs.sort_by_key(MethodSpec::identity);
    specs.dedup_by_key(|spec| spec.identity());
    specs
}

impl Editor {
    /// FOCUS always has a row, at these values unless it has been selected.
    pub fn plain_focus(&self) -> MethodSpec {
        self.start_of(Method::Focus).with_labels(false)
    }

    /// Every method that has a row, with its own values. The plain baseline is not among them.
    pub fn methods(&self) -> Vec<MethodSpec> {
        let specs = [self.spec().clone()].into_iter().chain(self.inputs.methods.clone()).chain([self.plain_focus()]);
        in_rows(specs.filter(|spec| spec.method != Method::Baseline || spec.labels))
    }

    /// Gives `wanted` a row if it has none, and the plots and sliders.
    pub fn select_method(&mut self, wanted: &MethodSpec) {
        let (namesakes, others): (Vec<_>, _) =
            self.methods().into_iter().partition(|own| own.identity() == wanted.identity());
        let earlier = namesakes.iter().find(|own| own.recipe_in_use() == wanted.recipe_in_use());
        self.preferences.settings.spec = earlier.unwrap_or(wanted).clone();
        self.inputs.methods = others;
    }

    /// Each built-in method at its starting values, labels alone, and contrast with labels.
    pub fn offered_methods(&self) -> Vec<MethodSpec> {
        let asked = self.judged_request().asked_images();
        let target: Values =
            asked.first().map(|image| (Parameter::Target, Value::Image(image + 1))).into_iter().collect();
        let start = |method| self.start_of(method).with(target).with_labels(method == Method::Baseline);
        in_rows(Method::built_in().map(start).chain([start(Method::Contrast).with_labels(true)]))
    }

    /// A method is left out if the question does not say what it needs to know. The image alone has a row anyway.
    pub fn add_every_method(&mut self) {
        self.checkpoint();
        let asked = self.judged_request().asked_images().len();
        let can_run = |spec: &MethodSpec| match spec.method {
            Method::Alone => false,
            Method::Gate => (1..self.inputs.pictures.len()).contains(&asked),
            _ => asked == 1 || !spec.takes(Parameter::Target),
        };
        let present: Vec<_> = self.methods().iter().map(MethodSpec::identity).collect();
        let mut added = self.offered_methods();
        added.retain(|spec| !present.contains(&spec.identity()) && can_run(spec));
        self.inputs.methods.extend(added);
    }

    /// The rows beside `comparison`'s own two, each as it would answer that question.
    pub fn other_methods(&self, comparison: &Comparison) -> Vec<Settings> {
        let shared = comparison.settings();
        let own = [shared.spec.identity(), shared.baseline().spec.identity()];
        let alone = self.judged(&comparison.request).alone_settings().map(|settings| settings.spec);
        let chosen = self.methods().into_iter().filter(|spec| spec.method != Method::Alone || spec.labels);
        let rows = [MethodSpec::of(Method::Baseline)].into_iter().chain(chosen).chain(alone);
        let others = rows.filter(|spec| !own.contains(&spec.identity()));
        others.map(|spec| shared.with_spec(fitted(&spec, comparison.request.pictures.len()))).collect()
    }

    /// The settings of a data set's run: FOCUS's, from which the other methods depart by their own values.
    pub fn focus_settings(&self) -> Settings {
        let methods = self.methods();
        let focus = methods.iter().find(|own| own.method == Method::Focus && !own.labels).cloned().unwrap_or_default();
        // A run has room for one recipe.
        let own_recipe = self.spec().recipe_in_use().or(methods.iter().find_map(MethodSpec::recipe_in_use)).cloned();
        self.settings().with_spec(MethodSpec { own_recipe, ..focus.effective() })
    }
}
