//! What a sweep varies, which is whatever the selected method reads.

use super::run::Subject;
use crate::analysis::settings::Settings;
use crate::analysis::values::Values;
use crate::method::{Layers, Parameter};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

const STEPS: u32 = 10;
const GAINS: [f64; 6] = [0.5, 1.0, 2.0, 4.0, 8.0, 16.0];
const BANDS: usize = 5;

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
    fn of(heading: String, values: Values) -> Self {
        Self { heading, values, labels: None }
    }

    pub fn over(&self, settings: Settings) -> Settings {
        Settings { labels: self.labels.unwrap_or(settings.labels), ..self.values.over(settings) }
    }
}

fn up_to(end: u32) -> impl Iterator<Item = f64> {
    (0..=STEPS).map(move |step| f64::from(step * end) / f64::from(STEPS))
}

impl Axis {
    /// A word and C follow any α from one run.
    pub fn cells_per_run(&self, subject: &Subject) -> usize {
        if *subject != Subject::Answer && self.name == "α" { self.stops.len() } else { 1 }
    }

    pub fn down(settings: &Settings) -> Self {
        if settings.takes(Parameter::Lambda) {
            let stop = |lambda| Stop::of(format!("λ {lambda:.1}"), Values { lambda: Some(lambda), ..Values::NONE });
            return Self { name: "λ".into(), stops: up_to(1).map(stop).collect() };
        }
        if settings.takes(Parameter::Gain) {
            let stop = |gain| Stop::of(format!("gain {gain}"), Values { gain: Some(gain), ..Values::NONE });
            return Self { name: "gain".into(), stops: GAINS.map(stop).into() };
        }
        let stop =
            |(heading, labels): (&str, bool)| Stop { labels: Some(labels), ..Stop::of(heading.into(), Values::NONE) };
        Self { name: "use of labels".into(), stops: [("no labels", false), ("labels", true)].map(stop).into() }
    }

    /// `depth` is the model's number of layers.
    pub fn across(settings: &Settings, depth: usize) -> Self {
        if settings.takes(Parameter::Alpha) {
            let stop = |alpha| Stop::of(format!("α {alpha:.1}"), Values { alpha: Some(alpha), ..Values::NONE });
            return Self { name: "α".into(), stops: up_to(settings.alpha_end()).map(stop).collect() };
        }
        if !settings.takes(Parameter::Layers) {
            return Self { name: String::new(), stops: vec![Stop::of("as set".into(), Values::NONE)] };
        }
        let start = Layers::within(settings.method.definition().layers, depth);
        let bands: BTreeSet<Layers> =
            Layers::split(depth, BANDS).into_iter().chain([start, Layers::within(None, depth)]).collect();
        let stop = |band| Stop::of(format!("layers {band}"), Values { layers: Some(band), ..Values::NONE });
        Self { name: "band of layers".into(), stops: bands.into_iter().map(stop).collect() }
    }
}
