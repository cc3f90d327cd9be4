//! Progress out of long work, and cancelling into it.

use crate::error::{Error, Result};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub stage: String,
    /// The finished share of this stage, from 0 to 1.
    pub fraction: f32,
    /// The user may have to act on it, so it is shown without delay.
    pub is_urgent: bool,
}

type Listener = Arc<dyn Fn(Progress) + Send + Sync>;

/// Clones share one cancel flag.
#[derive(Clone, Default)]
pub struct Control {
    cancelled: Arc<AtomicBool>,
    listener: Option<Listener>,
}

impl Control {
    pub fn new(listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self::default().reporting_to(listener)
    }

    /// The same cancel flag with another listener.
    pub fn reporting_to(&self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { cancelled: self.cancelled.clone(), listener: Some(Arc::new(listener)) }
    }

    /// The same cancel flag without the reports, for the parts of a larger job.
    pub fn quiet(&self) -> Self {
        Self { cancelled: self.cancelled.clone(), listener: None }
    }

    /// The control of part `index`, from 0, of a job of `parts`. What it reports becomes the progress of the whole.
    pub fn for_part(&self, job: &str, index: usize, parts: usize) -> Self {
        let whole = self.clone();
        let heading = format!("{job}, part {} of {parts}", index + 1);
        self.report(&heading, index, parts);
        let listener = move |Progress { stage, fraction, is_urgent }| {
            let fraction = (index as f32 + fraction) / parts as f32;
            whole.pass_on(Progress { stage: format!("{heading}: {stage}"), fraction, is_urgent });
        };
        self.reporting_to(listener)
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub fn report(&self, stage: impl Into<String>, done: usize, total: usize) {
        self.pass_on(Progress { stage: stage.into(), fraction: done as f32 / total.max(1) as f32, is_urgent: false });
    }

    pub fn pass_on(&self, progress: Progress) {
        if let Some(listener) = &self.listener {
            listener(progress);
        }
    }
}
