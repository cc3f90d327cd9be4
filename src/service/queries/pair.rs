//! All that is measured about a pair, for fronts that show it at once.

use crate::analysis::{Leaks, Probe, ProbeRequest};
use crate::control::Control;
use crate::error::Result;
use crate::service::host::Host;

impl Host {
    /// The probe, and L with its captions.
    pub fn measure_pair(&mut self, request: &ProbeRequest, control: &Control) -> Result<(Probe, Leaks)> {
        let probe = self.ask(request, control)?;
        let for_method = probe.leak_request(&request.pictures, request.settings.alpha);
        let baseline = self.ask(&for_method.clone().for_baseline(), control)?;
        let method = self.ask(&for_method, control)?;
        Ok((probe, Leaks { baseline: Some(baseline.into()), method: Some(method.into()) }))
    }
}
