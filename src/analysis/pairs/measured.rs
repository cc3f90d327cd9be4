//! Leakage between any two of a prompt's images.

use super::leak::Leaks;
use super::probe::{Probe, ProbeRequest};
use crate::analysis::{Comparison, Settings};
use crate::method::Parameter;
use crate::model::ModelInfo;
use crate::picture::Picture;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

/// The captions that the user wrote, by the images' places from 0. The model drafts the rest.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Captions {
    pub own: BTreeMap<usize, String>,
    pub merged: Vec<([usize; 2], String)>,
}

impl Captions {
    pub fn fit(&self, images: usize) -> bool {
        self.own.keys().chain(self.merged.iter().flat_map(|(pair, _)| pair)).all(|&image| image < images)
    }

    /// The captions that `request`, which is about `pair`, holds.
    pub fn of(pair: [usize; 2], request: &ProbeRequest) -> Self {
        let own = pair.into_iter().zip(request.captions.clone()).filter_map(|(image, text)| Some((image, text?)));
        Self { own: own.collect(), merged: request.merged.iter().map(|text| (pair, text.clone())).collect() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PairsRequest {
    pub pictures: Vec<Picture>,
    pub system: Option<String>,
    pub captions: Captions,
    pub fixed_order: bool,
    pub settings: Settings,
}

impl PairsRequest {
    /// Settings that cannot change the probe are left out, so that it is not asked again.
    pub fn probe(&self, pair: [usize; 2]) -> Option<ProbeRequest> {
        Some(ProbeRequest {
            pictures: [self.pictures.get(pair[0])?.clone(), self.pictures.get(pair[1])?.clone()],
            system: self.system.clone(),
            captions: pair.map(|image| self.captions.own.get(&image).cloned()),
            merged: self.captions.merged.iter().find(|(own, _)| *own == pair).map(|(_, text)| text.clone()),
            fixed_order: self.fixed_order,
            settings: self.settings.for_scoring(),
        })
    }
}

/// All that has been measured about one pair.
#[derive(Debug, Clone)]
pub struct MeasuredPair {
    /// Places among the prompt's images, from 0.
    pub pair: [usize; 2],
    pub pictures: [Picture; 2],
    pub model: ModelInfo,
    pub probe: Arc<Probe>,
    pub leaks: Leaks,
    /// The α at which the method's figures are read.
    pub alpha: f64,
}

impl MeasuredPair {
    /// What was asked.
    pub fn request(&self) -> ProbeRequest {
        let probe = &self.probe;
        ProbeRequest {
            pictures: self.pictures.clone(),
            system: probe.system.clone(),
            captions: probe.captions.each_ref().map(|caption| (!caption.drafted).then(|| caption.text.clone())),
            merged: probe.own_merged().map(String::from),
            fixed_order: probe.fixed_order,
            settings: probe.settings.for_scoring(),
        }
    }

    /// Whether it is about the images, the model and the method of `comparison`.
    pub fn belongs_to(&self, Comparison { request, model, .. }: &Comparison) -> bool {
        self.pair.iter().zip(&self.pictures).all(|(&image, picture)| request.pictures.get(image) == Some(picture))
            && self.model.is_same_model(model)
            && self.probe.system == request.system
            && self.probe.settings.for_scoring() == request.settings.for_scoring()
    }

    /// Whether `request` would have the same captions, written or drafted.
    pub fn has_captions_for(&self, request: &ProbeRequest) -> bool {
        let own = self.request();
        (&own.pictures, &own.captions, own.settings.options.detail)
            == (&request.pictures, &request.captions, request.settings.options.detail)
    }

    pub fn settings(&self) -> Settings {
        self.probe.settings.with(Parameter::Alpha, self.alpha)
    }
}
