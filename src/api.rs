//! The library's stable interface. It is small on purpose: results are the command line's JSON.

use crate::analysis::{ProbeRequest, Request, Settings};
use crate::control::Control;
use crate::engine::CacheLimits;
use crate::error::Error;
use crate::model::ModelSpec;
use crate::picture::Picture;
use crate::report::{ExportOptions, comparison_json, probe_json};
use crate::service::{Client, Load, ModelFacts};
use serde_json::Value;
use std::path::Path;

/// Settings of a run. What is not set has the command line's default.
#[derive(Debug, Clone, Default)]
pub struct Options {
    lambda: Option<f64>,
    alpha: Option<f64>,
    seed: Option<u64>,
    max_tokens: Option<usize>,
}

impl Options {
    /// The strength of the mask, from 0 to 1.
    pub fn lambda(self, lambda: f64) -> Self {
        Self { lambda: Some(lambda), ..self }
    }

    /// The weight of the noise pass that is subtracted.
    pub fn alpha(self, alpha: f64) -> Self {
        Self { alpha: Some(alpha), ..self }
    }

    /// The seed of the masks' noise.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// The most tokens in a reply.
    pub fn max_tokens(self, max_tokens: usize) -> Self {
        Self { max_tokens: Some(max_tokens), ..self }
    }

    fn over(&self, defaults: Settings) -> Settings {
        Settings {
            lambda: self.lambda.unwrap_or(defaults.lambda),
            alpha: self.alpha.unwrap_or(defaults.alpha),
            seed: self.seed.unwrap_or(defaults.seed),
            max_tokens: self.max_tokens.unwrap_or(defaults.max_tokens),
            ..defaults
        }
    }
}

/// A loaded model with its caches.
pub struct Inspector {
    client: Client,
    model: ModelFacts,
}

/// Released programs know a lack of memory as `Failed`.
fn as_released(error: Error) -> Error {
    if error == Error::OutOfMemory { Error::Failed(error.to_string()) } else { error }
}

impl Inspector {
    /// Loads a hub id, which is downloaded if need be, or a folder.
    pub fn open(model: &str) -> Result<Self, Error> {
        let spec = ModelSpec { name: model.into(), ..ModelSpec::default() };
        let mut client = Client::new(spec, None, CacheLimits::default());
        let model = client.ask(&Load, &Control::default()).map_err(as_released)?;
        Ok(Self { client, model })
    }

    /// What `leakscope compare --json` prints.
    pub fn compare(&mut self, images: &[impl AsRef<Path>], prompt: &str, options: &Options) -> Result<Value, Error> {
        let pages = images.iter().map(|path| Picture::open_pages(path.as_ref()));
        let pictures = pages.collect::<Result<Vec<_>, _>>()?.concat();
        let request = Request {
            pictures,
            prompt: prompt.into(),
            settings: options.over(self.model.defaults),
            ..Request::default()
        }
        .with_markers_numbered();
        let comparison = self.client.ask(&request, &Control::default()).map_err(as_released)?;
        Ok(comparison_json(&comparison, ExportOptions::default().top))
    }

    /// What `leakscope probe --json` prints. Without `captions`, the model drafts them.
    pub fn probe(
        &mut self,
        images: [impl AsRef<Path>; 2],
        captions: Option<[&str; 2]>,
        options: &Options,
    ) -> Result<Value, Error> {
        let request = ProbeRequest {
            pictures: [Picture::open(images[0].as_ref())?, Picture::open(images[1].as_ref())?],
            captions: captions.map_or([None, None], |captions| captions.map(|caption| Some(caption.into()))),
            system: None,
            merged: None,
            fixed_order: false,
            settings: options.over(self.model.defaults),
        };
        let (probe, leaks) = self.client.measure_pair(&request, &Control::default()).map_err(as_released)?;
        Ok(probe_json(&probe, &leaks, request.settings.alpha, &self.model.info))
    }
}
