//! What a sweep varies, which is whatever the selected method reads.

use super::run::Subject;
use crate::method::{Domain, MethodSpec, Parameter, Stops, Value, Values};
use serde::{Deserialize, Serialize};

/// A row or a column.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stop {
    pub heading: String,
    values: Values,
    labels: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    /// Empty if nothing varies along it.
    pub name: String,
    pub stops: Vec<Stop>,
}

impl Stop {
    pub fn over(&self, spec: &MethodSpec) -> MethodSpec {
        spec.with(self.values).with_labels(self.labels.unwrap_or(spec.labels))
    }
}

impl Axis {
    /// The axes down and across, on a model of `depth` layers. α and layers go across, since they have many stops.
    pub fn both(spec: &MethodSpec, depth: usize) -> [Self; 2] {
        let swept = spec.parameters().filter_map(|parameter| Some((parameter, parameter.declaration().sweep?)));
        let (across, down): (Vec<_>, Vec<_>) =
            swept.partition(|&(parameter, _)| parameter == Parameter::Alpha || parameter.domain() == Domain::Layers);
        // The method's own start is a stop, wherever its controls are now.
        let start = MethodSpec { values: Values::NONE, ..spec.clone() };
        let along = |&(parameter, stops): &(Parameter, Stops)| Self::along(parameter, stops, &start, depth);
        [
            down.first().map_or_else(Self::of_labels, along),
            across.first().or(down.get(1)).map_or_else(Self::flat, along),
        ]
    }

    fn along(parameter: Parameter, stops: Stops, spec: &MethodSpec, depth: usize) -> Self {
        let stop = |value: Value| {
            let text = if stops == Stops::Slider { format!("{value:.1}") } else { value.to_string() };
            Stop { heading: parameter.phrase(text), values: Values::NONE.with(parameter, value), labels: None }
        };
        let name = if parameter.domain() == Domain::Layers { "band of layers" } else { parameter.declaration().label };
        Self { name: name.to_lowercase(), stops: spec.stops(parameter, stops, depth).into_iter().map(stop).collect() }
    }

    fn of_labels() -> Self {
        let stop = |heading: &str, labels| Stop { heading: heading.into(), values: Values::NONE, labels: Some(labels) };
        Self { name: "use of labels".into(), stops: vec![stop("no labels", false), stop("labels", true)] }
    }

    fn flat() -> Self {
        Self { name: String::new(), stops: vec![Stop { heading: "as set".into(), values: Values::NONE, labels: None }] }
    }

    pub fn is_flat(&self) -> bool {
        self.stops.iter().all(|stop| stop.values == Values::NONE && stop.labels.is_none())
    }

    pub fn varies(&self, parameter: Parameter) -> bool {
        self.stops.iter().any(|stop| stop.values.get(parameter).is_some())
    }

    /// A word and C follow any α from one run.
    pub fn cells_per_run(&self, subject: &Subject) -> usize {
        if *subject != Subject::Answer && self.varies(Parameter::Alpha) { self.stops.len() } else { 1 }
    }
}
