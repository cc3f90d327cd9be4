//! Work before Run, which only fills the model's caches.

use crate::analysis::Request;
use serde::{Deserialize, Serialize};

/// Loads the model, unless that would take a download.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Preload;

/// Takes passes through their images, which any question about those then shares.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Prepare(pub Request);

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
