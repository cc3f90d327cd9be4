//! The chat server that the user chose in this window, and its work. No file keeps it.

use crate::analysis::Request;
use crate::batch::eval::{Answerer, EvalRequest};
use crate::chat::{EndpointSpec, Fix, Origin, ServerCheck};
use crate::control::Progress;
use crate::error::Result;
use crate::overwrite::Replace;
use crate::service::{Audit, ServerJob, Wake};
use std::path::PathBuf;

pub struct Server {
    pub spec: EndpointSpec,
    wake: Wake,
    pub check: Option<ServerJob<ServerCheck>>,
    pub fix: Option<ServerJob<Fix>>,
    /// The audit that runs, with its folder.
    pub audit: Option<(PathBuf, ServerJob<()>)>,
}

impl Server {
    pub fn new(spec: EndpointSpec, wake: Wake) -> Self {
        Self { spec, wake, check: None, fix: None, audit: None }
    }

    /// The last check, if it has ended well.
    pub fn checked(&self) -> Option<&ServerCheck> {
        self.check.as_ref()?.result()?.as_ref().ok()
    }

    pub fn start_check(&mut self, request: Request) {
        self.fix = None;
        let job = ServerJob::spawn(self.spec.clone(), self.wake.clone(), move |endpoint, control| {
            endpoint.check(&request, None, control)
        });
        self.check = Some(job);
    }

    /// Remedies that were tried on the last check are not tried again, unless that failed.
    pub fn start_fix(&mut self, origin: Origin) {
        let has_fix = self.fix.as_ref().is_some_and(|job| !matches!(job.result(), Some(Err(_))));
        let Some(checked) = self.checked().filter(|_| !has_fix).cloned() else { return };
        let job = ServerJob::spawn(self.spec.clone(), self.wake.clone(), move |endpoint, control| {
            endpoint.fix(&checked, origin, control)
        });
        self.fix = Some(job);
    }

    pub fn start_audit(&mut self, request: EvalRequest) {
        let folder = request.out.clone();
        let job = ServerJob::spawn(self.spec.clone(), self.wake.clone(), move |endpoint, control| {
            Audit::prepare(request, Replace::OnlyOurs, control)?.run(Answerer::Server(endpoint), control).map(drop)
        });
        self.audit = Some((folder, job));
    }

    /// The audit's folder and how it ended, once.
    pub fn take_ended_audit(&mut self) -> Option<(PathBuf, Result<()>)> {
        let (folder, job) = self.audit.take_if(|(_, job)| job.result().is_some())?;
        Some((folder, job.result()?.clone()))
    }

    /// That of the work that the user waits for most. `None` if nothing runs.
    pub fn progress(&self) -> Option<Progress> {
        let check = self.check.as_ref().and_then(ServerJob::progress);
        check.or_else(|| self.fix.as_ref()?.progress()).or_else(|| self.audit.as_ref()?.1.progress())
    }

    /// Stops the work of `progress`. Gives an audit's folder, if it was that.
    pub fn cancel(&mut self) -> Option<PathBuf> {
        let stopped_check = self.check.take_if(|job| job.result().is_none()).is_some();
        let stopped_fix = self.fix.take_if(|job| job.result().is_none()).is_some();
        self.audit.take_if(|_| !stopped_check && !stopped_fix).map(|(folder, _)| folder)
    }
}
