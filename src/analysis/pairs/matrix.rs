//! How much each image leaks into questions about each other one.

use super::doubts::Doubt;
use super::leak::{LeakCurve, LeakRequest};
use super::measured::PairsRequest;
use super::probe::Probe;
use crate::error::{Result, misuse};
use crate::method::{Leakage, Parameter};
use crate::model::ModelInfo;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Measure {
    #[default]
    L,
    PooledC,
    SoftC,
    C,
}

impl Measure {
    pub fn label(self) -> &'static str {
        match self {
            Self::L => "L",
            Self::PooledC => "pooled C",
            Self::SoftC => "soft C",
            Self::C => "C",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MatrixRequest {
    pub pairs: PairsRequest,
    pub measure: Measure,
    /// The method's figures, in place of the baseline's.
    pub with_method: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct MatrixReading {
    /// `None` where the measure has no value for this pair.
    pub points: Option<f64>,
    pub doubt: Option<Doubt>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Matrix {
    pub request: MatrixRequest,
    pub model: ModelInfo,
    /// The pairs that are done, each with the reading for questions about its first image and about its second.
    pub readings: Vec<([usize; 2], [MatrixReading; 2])>,
}

impl MatrixRequest {
    /// Each pair is a probe of its own, so the work grows with the square of this.
    const MAX_IMAGES: usize = 16;

    pub fn check_size(images: usize) -> Result<()> {
        if images > Self::MAX_IMAGES {
            misuse!("{images} images are over the limit of {} for a matrix; use fewer", Self::MAX_IMAGES);
        }
        Ok(())
    }

    /// A stored matrix of more images covers only the first.
    pub fn images(&self) -> usize {
        self.pairs.pictures.len().min(Self::MAX_IMAGES)
    }

    /// Whether a matrix of `other` takes the place of one of this.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.measure, self.with_method) == (other.measure, other.with_method)
    }

    pub fn every_pair(&self) -> Vec<[usize; 2]> {
        (0..self.images()).flat_map(|second| (0..second).map(move |first| [first, second])).collect()
    }

    /// The request with only the settings that its figures depend on.
    pub fn essence(&self) -> Self {
        let settings = &self.pairs.settings;
        let of_method = settings.for_scoring().with(Parameter::Alpha, settings.alpha());
        let settings = if self.with_method { of_method } else { settings.for_baseline_logits() };
        Self { pairs: PairsRequest { settings, ..self.pairs.clone() }, ..self.clone() }
    }

    /// What the measure needs beyond the pair's probe.
    pub fn leak_request(&self, pair: [usize; 2], probe: &Probe) -> Option<LeakRequest> {
        let request =
            probe.leak_request(&pair.map(|image| self.pairs.pictures[image].clone()), self.pairs.settings.alpha());
        (self.measure == Measure::L)
            .then(|| if self.with_method { request.along_slider() } else { request.for_baseline() })
    }

    pub fn read(&self, probe: &Probe, curve: Option<&LeakCurve>) -> [MatrixReading; 2] {
        let alpha = self.pairs.settings.alpha();
        let leak = curve.and_then(|curve| if self.with_method { Some(curve.near(alpha)?.1) } else { curve.first() });
        let c = |score: Leakage| if self.with_method { score.c_focus() } else { score.c() };
        let soft_c = |score: Leakage| if self.with_method { score.soft_c_focus() } else { score.soft_c() };
        let doubt = if self.with_method { probe.method_doubt(alpha) } else { probe.doubt() };
        [0, 1].map(|place| MatrixReading {
            points: match self.measure {
                Measure::L => leak.and_then(|leak| leak.by_question()[place]),
                Measure::PooledC => probe.pooled(alpha, Some(place)).map(c),
                Measure::SoftC => Some(soft_c(probe.leakage(alpha, Some(place)))),
                Measure::C => Some(c(probe.leakage(alpha, Some(place)))),
            },
            doubt: doubt.filter(|_| matches!(self.measure, Measure::C | Measure::SoftC)),
        })
    }
}

impl Matrix {
    pub fn of_pair(&self, pair: [usize; 2]) -> Option<[MatrixReading; 2]> {
        self.readings.iter().find(|(own, _)| *own == pair).map(|(_, readings)| *readings)
    }

    /// The leak from `other` into questions about `asked`.
    pub fn reading(&self, asked: usize, other: usize) -> Option<MatrixReading> {
        Some(self.of_pair([asked.min(other), asked.max(other)])?[usize::from(asked > other)])
    }
}
