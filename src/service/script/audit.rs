//! A script's audit.

use crate::analysis::{Choices, Defaults};
use crate::batch::eval::{Answerer, Approach};
use crate::control::Control;
use crate::dataset::AuditSpec;
use crate::error::Result;
use crate::figure::Figure;
use crate::overwrite::Replace;
use crate::report::figures::whole_audit_figure;
use crate::service::auditing::{Audit, AuditOrder};
use crate::service::client::Client;
use serde::Deserialize;
use serde_json::Value;
use std::path::PathBuf;

#[derive(Deserialize)]
pub struct AuditWork {
    out: PathBuf,
    images: Option<Vec<usize>>,
    rows: Option<usize>,
    photos: Option<PathBuf>,
    methods: Vec<Approach>,
    verdicts: bool,
    force: bool,
}

impl AuditWork {
    pub fn run(
        &self,
        choices: Choices,
        system: Option<String>,
        defaults: &Defaults,
        client: &mut Client,
        control: &Control,
    ) -> Result<(Value, Figure)> {
        let usual = AuditSpec::default();
        let spec = AuditSpec {
            images: self.images.clone().unwrap_or(usual.images),
            rows: self.rows.unwrap_or(usual.rows),
            tests_verdicts: self.verdicts,
            ..usual
        };
        let (photos, out, methods) = (self.photos.clone(), self.out.clone(), self.methods.clone());
        let order = AuditOrder { spec, photos, out, methods, choices, system, ..AuditOrder::default() };
        let audit = Audit::prepare(order.request(Some(defaults))?, Replace::forced_if(self.force), control)?;
        let (results, report) = audit.run(Answerer::Here(client.here()?.session(control)?), control)?;
        let figure = whole_audit_figure(&results, &report);
        Ok((report.json, figure))
    }
}
