//! The values that tuning tries.

use super::approach::Approach;
use crate::analysis::{Settings, Values};
use crate::method::{Layers, Noise, Parameter};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

const ALPHA_STEPS: u32 = 10;

/// An empty list leaves its parameter alone.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Grid {
    pub noises: Vec<Noise>,
    pub lambdas: Vec<f64>,
    pub alphas: Vec<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gains: Vec<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub layers: Vec<Layers>,
}

/// Each of `points` with each of `values`, the latter varying faster.
fn crossed<T: Copy>(points: Vec<Values>, values: &[T], set: fn(Values, Option<T>) -> Values) -> Vec<Values> {
    if values.is_empty() {
        return points;
    }
    points.into_iter().flat_map(|point| values.iter().map(move |&value| set(point, Some(value)))).collect()
}

impl Grid {
    /// The part that `approach` reads and that its name leaves open, for a model of `depth` layers.
    /// Where the user gave no α or layers, they are spread over what the method can use.
    pub fn for_method(&self, approach: Approach, start: &Settings, depth: usize) -> Self {
        let is_open = |parameter, fixed: bool| start.takes(parameter) && !fixed;
        let mut grid = Self::default();
        if Values::of(start).noise.is_some() {
            grid.noises.clone_from(&self.noises);
        }
        if is_open(Parameter::Lambda, approach.fixed.lambda.is_some()) {
            grid.lambdas.clone_from(&self.lambdas);
        }
        if is_open(Parameter::Alpha, approach.fixed.alpha.is_some()) {
            let usual = (0..=ALPHA_STEPS).map(|step| f64::from(step * start.alpha_end()) / f64::from(ALPHA_STEPS));
            grid.alphas = if self.alphas.is_empty() { usual.collect() } else { self.alphas.clone() };
        }
        if is_open(Parameter::Gain, approach.fixed.gain.is_some()) {
            grid.gains.clone_from(&self.gains);
        }
        if is_open(Parameter::Layers, approach.fixed.layers.is_some()) {
            let usual: BTreeSet<Layers> =
                Layers::split(depth, 2).into_iter().chain([Layers::within(start.layers, depth)]).collect();
            grid.layers = if self.layers.is_empty() { usual.into_iter().collect() } else { self.layers.clone() };
        }
        grid
    }

    /// The points that need passes of their own. One run of them serves every α.
    pub fn runs(&self) -> Vec<Values> {
        let points = crossed(vec![Values::NONE], &self.noises, |point, noise| Values { noise, ..point });
        let points = crossed(points, &self.lambdas, |point, lambda| Values { lambda, ..point });
        let points = crossed(points, &self.gains, |point, gain| Values { gain, ..point });
        crossed(points, &self.layers, |point, layers| Values { layers, ..point })
    }

    pub fn points(&self) -> Vec<Values> {
        crossed(self.runs(), &self.alphas, |point, alpha| Values { alpha, ..point })
    }
}
