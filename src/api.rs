//! The library's stable interface. It is small on purpose: results are the command line's JSON.

use crate::analysis::{Choices, ProbeRequest, Request};
use crate::control::Control;
use crate::engine::CacheLimits;
use crate::error::Error;
use crate::method::Parameter;
use crate::model::ModelSpec;
use crate::picture::Picture;
use crate::report::{ExportOptions, comparison_json, probe_json};
use crate::service::{Client, Load, ModelFacts};
use serde_json::Value;
use std::path::Path;

/// Settings of a run. What is not set has the command line's default.
#[derive(Debug, Clone, Default)]
pub struct Options(Choices);

impl Options {
    /// The strength of the mask, from 0 to 1.
    pub fn lambda(self, lambda: f64) -> Self {
        Self(Choices { values: self.0.values.with(Parameter::Lambda, lambda.into()), ..self.0 })
    }

    /// The weight of the noise pass that is subtracted.
    pub fn alpha(self, alpha: f64) -> Self {
        Self(Choices { values: self.0.values.with(Parameter::Alpha, alpha.into()), ..self.0 })
    }

    /// The seed of the masks' noise.
    pub fn seed(self, seed: u64) -> Self {
        Self(Choices { seed: Some(seed), ..self.0 })
    }

    /// The most tokens in a reply.
    pub fn max_tokens(self, max_tokens: usize) -> Self {
        Self(Choices { max_tokens: Some(max_tokens), ..self.0 })
    }
}

/// A loaded model with its caches.
pub struct Inspector {
    client: Client,
    model: ModelFacts,
}

impl Inspector {
    /// Loads a hub id, which is downloaded if need be, or a folder.
    pub fn open(model: &str) -> Result<Self, Error> {
        let spec = ModelSpec { name: model.into(), ..ModelSpec::default() };
        let mut client = Client::new(spec, None, CacheLimits::default());
        let model = client.ask(&Load, &Control::default())?;
        Ok(Self { client, model })
    }

    /// What `leakscope compare --json` prints.
    pub fn compare(&mut self, images: &[impl AsRef<Path>], prompt: &str, options: &Options) -> Result<Value, Error> {
        let pages = images.iter().map(|path| Picture::open_pages(path.as_ref()));
        let pictures = pages.collect::<Result<Vec<_>, _>>()?.concat();
        let request = Request {
            pictures,
            prompt: prompt.into(),
            settings: options.0.resolve(&self.model.defaults)?,
            ..Request::default()
        }
        .with_markers_numbered();
        let comparison = self.client.ask(&request, &Control::default())?;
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
            settings: options.0.resolve(&self.model.defaults)?,
        };
        let (probe, leaks) = self.client.measure_pair(&request, &Control::default())?;
        Ok(probe_json(&probe, &leaks, request.settings.alpha(), &self.model.info))
    }
}
