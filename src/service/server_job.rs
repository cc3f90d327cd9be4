//! Work on a chat server, which needs neither the model's thread nor its place in the queue.

use super::worker::Wake;
use crate::chat::{Endpoint, EndpointSpec};
use crate::control::{Control, Progress};
use crate::error::{Result, catch_panic};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// Dropping it cancels it.
pub struct ServerJob<T> {
    control: Control,
    progress: Arc<Mutex<Option<Progress>>>,
    result: Arc<OnceLock<Result<T>>>,
}

impl<T: Send + Sync + 'static> ServerJob<T> {
    pub fn spawn(
        spec: EndpointSpec,
        wake: Wake,
        work: impl FnOnce(&Endpoint, &Control) -> Result<T> + Send + 'static,
    ) -> Self {
        let progress = Arc::<Mutex<Option<Progress>>>::default();
        let (latest, wake_for_progress) = (progress.clone(), wake.clone());
        let control = Control::new(move |progress| {
            *latest.lock().unwrap_or_else(PoisonError::into_inner) = Some(progress);
            wake_for_progress();
        });
        let job = Self { control: control.clone(), progress, result: Arc::default() };
        let result = job.result.clone();
        std::thread::spawn(move || {
            result.get_or_init(|| catch_panic(|| work(&Endpoint::connect(&spec, &control)?, &control)));
            wake();
        });
        job
    }

    /// `None` while it runs.
    pub fn result(&self) -> Option<&Result<T>> {
        self.result.get()
    }

    /// `None` once it has ended.
    pub fn progress(&self) -> Option<Progress> {
        let latest = self.progress.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let starting = || Progress { stage: "Reaching the server".into(), fraction: 0.0, is_urgent: false };
        self.result().is_none().then(|| latest.unwrap_or_else(starting))
    }
}

impl<T> Drop for ServerJob<T> {
    fn drop(&mut self) {
        self.control.cancel();
    }
}
