//! The values that tuning tries.

use super::approach::Approach;
use crate::method::{MethodSpec, Parameter, Value, Values};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use std::collections::BTreeMap;

type StoredGrid = BTreeMap<String, Vec<Json>>;

/// A parameter without values is left alone.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "StoredGrid", into = "StoredGrid")]
pub struct Grid(pub BTreeMap<Parameter, Vec<Value>>);

impl Grid {
    /// The parameters that `approach` reads and that its name leaves open, on a model of `depth` layers.
    /// Where this grid has no values for one, it takes the declared ones.
    pub fn for_method(&self, approach: Approach, start: &MethodSpec, depth: usize) -> Self {
        let values = |parameter: Parameter| {
            let (_, stops) = parameter.declaration().search?;
            Some((parameter, self.0.get(&parameter).cloned().unwrap_or_else(|| start.stops(parameter, stops, depth))))
        };
        Self(start.parameters().filter(|&own| approach.fixed.get(own).is_none()).filter_map(values).collect())
    }

    /// Each of `points` with each value of `parameter`, the latter varying faster.
    fn crossed(&self, points: Vec<Values>, parameter: Parameter) -> Vec<Values> {
        let Some(values) = self.0.get(&parameter) else { return points };
        points.into_iter().flat_map(|point| values.iter().map(move |&value| point.with(parameter, value))).collect()
    }

    /// The points that need passes of their own. One run of them serves every α.
    pub fn runs(&self) -> Vec<Values> {
        let parameters = Parameter::all().filter(|&parameter| parameter != Parameter::Alpha);
        parameters.fold(vec![Values::NONE], |points, parameter| self.crossed(points, parameter))
    }

    pub fn points(&self) -> Vec<Values> {
        self.crossed(self.runs(), Parameter::Alpha)
    }

    /// The values of α that each run serves, for a method that is at `start`.
    pub fn alphas(&self, start: Values) -> Vec<f64> {
        self.crossed(vec![start], Parameter::Alpha).iter().map(|point| point.number(Parameter::Alpha)).collect()
    }
}

/// The parameter's name in the plural.
fn stored_name(parameter: Parameter) -> String {
    format!("{}s", parameter.to_string().trim_end_matches('s'))
}

impl From<Grid> for StoredGrid {
    fn from(grid: Grid) -> Self {
        let field = |(own, values): (_, Vec<Value>)| (stored_name(own), values.into_iter().map(Json::from).collect());
        grid.0.into_iter().map(field).collect()
    }
}

impl TryFrom<StoredGrid> for Grid {
    type Error = String;

    fn try_from(stored: StoredGrid) -> Result<Self, String> {
        let mut grid = Self::default();
        for parameter in Parameter::all() {
            for json in stored.get(&stored_name(parameter)).into_iter().flatten() {
                grid.0.entry(parameter).or_default().extend(parameter.domain().read(json)?);
            }
        }
        Ok(grid)
    }
}
