//! Holds one model, and opens no more of it than is asked for.

use crate::analysis::Session;
use crate::compute::Backend;
use crate::control::Control;
use crate::engine::CacheLimits;
use crate::error::Result;
use crate::model::{Checkpoint, ModelSpec};

pub struct Host {
    pub spec: ModelSpec,
    /// As `CompareOptions` has it.
    pub baseline_first: bool,
    limits: CacheLimits,
    /// Until the weights are loaded.
    opened: Option<(Checkpoint, Backend)>,
    session: Option<Session>,
}

impl Host {
    pub fn new(spec: ModelSpec, limits: CacheLimits) -> Self {
        Self { spec, baseline_first: false, limits, opened: None, session: None }
    }

    /// Lets go of any other model first, since two may not fit.
    pub fn use_model(&mut self, spec: &ModelSpec) {
        if *spec != self.spec {
            *self = Self::new(spec.clone(), self.limits.clone());
        }
    }

    /// The model without its weights.
    pub fn checkpoint(&mut self, may_download: bool, control: &Control) -> Result<(&Checkpoint, &Backend)> {
        if let Some(session) = &self.session {
            return Ok((session.checkpoint(), session.backend()));
        }
        let opened = match self.opened.take() {
            Some(opened) => opened,
            None => {
                let backend = self.spec.backend()?;
                (self.spec.checkpoint(&backend, may_download, control)?, backend)
            }
        };
        let (checkpoint, backend) = self.opened.insert(opened);
        Ok((checkpoint, backend))
    }

    /// Downloads and loads the model if need be.
    pub fn session(&mut self, control: &Control) -> Result<&mut Session> {
        let session = match (self.session.take(), self.opened.take()) {
            (Some(session), _) => session,
            (None, Some((checkpoint, backend))) => Session::load(checkpoint, backend, &self.limits, control)?,
            (None, None) => Session::open(&self.spec, &self.limits, control)?,
        };
        Ok(self.session.insert(session))
    }
}
