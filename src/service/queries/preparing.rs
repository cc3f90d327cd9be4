//! Work before Run, which only fills the model's caches.

use super::model::{Load, ModelFacts};
use crate::analysis::Request;
use crate::error::Result;
use crate::picture::Picture;
use crate::service::ask::{Ask, Call};
use serde::{Deserialize, Serialize};

/// Loads the model, unless that would take a download.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Preload;

impl Ask for Preload {
    type Answer = ModelFacts;

    fn answer(&self, Call { host, control, .. }: Call) -> Result<Self::Answer> {
        host.checkpoint(false, control)?;
        host.ask(&Load, control)
    }
}

/// Takes passes through their images, which any question about those then shares.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Prepare(Request);

impl Prepare {
    pub fn baseline(request: &Request) -> Self {
        Self::every_pass(&request.with(request.settings.for_baseline_logits()))
    }

    /// The question is left out, so that typing it restarts nothing.
    pub fn every_pass(request: &Request) -> Self {
        let asked = request.settings.spec.reads_asked_images().then(|| request.asked_images());
        Self(Request { prompt: "?".into(), asked, start: Default::default(), ..request.for_passes() })
    }
}

impl Ask for Prepare {
    type Answer = ();

    fn answer(&self, Call { host, control, .. }: Call) -> Result<Self::Answer> {
        let request = &self.0;
        request.check()?;
        let passes = request.plan()?.passes();
        host.session(control)?.start(&request.message(), &request.settings, &passes, control).map(drop)
    }

    fn pictures(&self) -> &[Picture] {
        &self.0.pictures
    }
}
