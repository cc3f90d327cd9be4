//! Values for some of a method's own parameters: a point of a search or of a sweep.

use super::settings::Settings;
use crate::method::{Layers, Mask, Noise, Parameter};
use serde::{Deserialize, Serialize};

/// `None` leaves a parameter as the settings have it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Values {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub noise: Option<Noise>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lambda: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alpha: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gain: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layers: Option<Layers>,
    /// No search or sweep varies the last two, but each method in the window has its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mask: Option<Mask>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cutoff: Option<bool>,
}

impl Values {
    pub const NONE: Self =
        Self { noise: None, lambda: None, alpha: None, gain: None, layers: None, mask: None, cutoff: None };

    /// Those that the method of `settings` reads.
    pub fn of(settings: &Settings) -> Self {
        let settings = settings.effective();
        let masks = settings.takes(Parameter::Lambda);
        Self {
            noise: (masks && settings.own_noise().is_none()).then_some(settings.noise),
            lambda: masks.then_some(settings.lambda),
            alpha: settings.takes(Parameter::Alpha).then_some(settings.alpha),
            gain: settings.gain,
            layers: settings.layers,
            ..Self::NONE
        }
    }

    /// The same, with its mask and its cut-off where they are not those of `shared`.
    pub fn beside(settings: &Settings, shared: &Settings) -> Self {
        let Settings { mask, cutoff, .. } = settings.effective();
        let inherited = Settings { mask: shared.mask, cutoff: shared.cutoff, ..*settings }.effective();
        Self {
            mask: (mask != inherited.mask && settings.takes(Parameter::Lambda)).then_some(mask),
            cutoff: (cutoff != inherited.cutoff).then_some(cutoff),
            ..Self::of(settings)
        }
    }

    pub fn over(self, settings: Settings) -> Settings {
        Settings {
            noise: self.noise.unwrap_or(settings.noise),
            lambda: self.lambda.unwrap_or(settings.lambda),
            alpha: self.alpha.unwrap_or(settings.alpha),
            gain: self.gain.or(settings.gain),
            layers: self.layers.or(settings.layers),
            mask: self.mask.unwrap_or(settings.mask),
            cutoff: self.cutoff.unwrap_or(settings.cutoff),
            ..settings
        }
    }

    /// For each parameter: what a sentence calls it, and its value in words if it has one.
    pub fn texts(&self) -> [(&'static str, Option<String>); 5] {
        [
            ("the noise", self.noise.map(|noise| format!("{noise} noise"))),
            ("λ", self.lambda.map(|lambda| format!("λ {lambda}"))),
            ("α", self.alpha.map(|alpha| format!("α {alpha}"))),
            ("the gain", self.gain.map(|gain| format!("gain {gain}"))),
            ("the layers", self.layers.map(|layers| format!("layers {layers}"))),
        ]
    }
}

impl std::fmt::Display for Values {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.texts().into_iter().filter_map(|(_, text)| text).collect::<Vec<_>>().join(", "))
    }
}
