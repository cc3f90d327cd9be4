//! Settings in words.

use super::resolved::{DecodingOptions, Settings};
use crate::method::{Domain, Parameter};

impl Settings {
    /// The acting values of the parameters that `is_wanted`, each in words.
    fn phrases(&self, is_wanted: impl Fn(Parameter) -> bool) -> Vec<String> {
        let values = self.spec.acting_values();
        let phrase = |parameter: Parameter| match values.get(parameter) {
            None if parameter.domain() == Domain::Layers && self.spec.takes(parameter) => Some("all layers".into()),
            value => Some(parameter.phrase(value?)),
        };
        Parameter::all().filter(|&parameter| is_wanted(parameter)).filter_map(phrase).collect()
    }

    /// One line for a caption, with only what acted.
    pub fn summary(&self) -> String {
        self.summary_without(|_| false)
    }

    /// The same, without the values that a figure varies.
    pub fn summary_without(&self, is_varied: impl Fn(Parameter) -> bool) -> String {
        let qualifiers = self.phrases(|parameter| matches!(parameter.domain(), Domain::Image | Domain::Switch));
        format!("{}, {}", [vec![self.spec.label()], qualifiers].concat().join(" "), self.summary_of_values(is_varied))
    }

    /// The same, without the method's name.
    pub fn summary_of_values(&self, is_varied: impl Fn(Parameter) -> bool) -> String {
        let DecodingOptions { seed, temperature, detail, .. } = self.options;
        let mut parts =
            self.phrases(|own| matches!(own.domain(), Domain::Number { .. } | Domain::Layers) && !is_varied(own));
        parts.extend(self.phrases(|parameter| matches!(parameter.domain(), Domain::Names(_))));
        parts.extend(self.draws_at_random().then(|| format!("seed {seed}")));
        parts.push(if self.is_greedy() { "greedy".into() } else { format!("temperature {temperature}") });
        parts.push(format!("{detail} detail"));
        parts.join(", ")
    }
}
