//! An audit from its order to its report, for every front.

use crate::analysis::{Choices, Defaults, Settings};
use crate::batch::DerivedFiles;
use crate::batch::eval::{AUDIT_TOKENS, Answerer, Approach, EvalRequest, Evaluation, Results, Shard};
use crate::chat::SERVER_TOKENS;
use crate::control::Control;
use crate::dataset::AuditSpec;
use crate::error::Result;
use crate::method::{MethodSpec, Values};
use crate::overwrite::Replace;
use crate::report::Report;
use std::path::PathBuf;

#[derive(Clone, Default)]
pub struct AuditOrder {
    /// Its seed is that of `choices`.
    pub spec: AuditSpec,
    pub photos: Option<PathBuf>,
    pub out: PathBuf,
    pub methods: Vec<Approach>,
    pub choices: Choices,
    pub system: Option<String>,
    pub shard: Shard,
}

/// An audit whose questions are drawn and whose folder is checked, before any model is loaded.
pub struct Audit {
    evaluation: Evaluation,
    files: DerivedFiles,
}

impl AuditOrder {
    /// `model` has the defaults of the model here, and is `None` for a server.
    pub fn request(&self, model: Option<&Defaults>) -> Result<EvalRequest> {
        let methods = Approach::with_any_recipe(&self.methods, &self.choices);
        let defaults =
            model.map_or(Settings::default().with_length(SERVER_TOKENS), |own| own.settings.with_length(AUDIT_TOKENS));
        let specs = Vec::from_iter(methods.iter().map(|approach| MethodSpec::of(approach.method)));
        let settings = self.choices.resolve_for(&specs, &defaults)?;
        let mut spec = AuditSpec { seed: settings.options.seed, ..self.spec.clone() };
        spec.images.sort_unstable();
        spec.images.dedup();
        spec.check()?;
        let request = EvalRequest::audit(spec, self.photos.clone(), self.out.clone(), settings);
        let request = EvalRequest { system: self.system.clone(), shard: self.shard, ..request };
        let start = model.map_or(Values::NONE, |own| own.focus);
        Ok(request.with_methods(methods, self.choices.values).starting_focus_at(start, self.choices.values))
    }
}

impl Audit {
    pub fn prepare(request: EvalRequest, replace: Replace, control: &Control) -> Result<Self> {
        let files = Report::files_for(&request, replace)?;
        Ok(Self { evaluation: Evaluation::prepare(request, control)?, files })
    }

    /// Starts or resumes it, and writes its reports.
    pub fn run(mut self, mut model: Answerer, control: &Control) -> Result<(Results, Report)> {
        let results = self.evaluation.start(&model, control)?.finish(&mut model, control)?;
        let report = results.report();
        report.write_into(&self.files).map(|()| (results, report))
    }
}
