//! Teaching from its order to its report, for every front: audit, lessons, training, and the audit with the adapter.

use super::auditing::{Audit, AuditOrder};
use super::host::Host;
use crate::analysis::{Choices, Defaults};
use crate::batch::DerivedFiles;
use crate::batch::eval::Answerer;
use crate::batch::teach::{AUDIT_FOLDERS, Taught, TeachPlan, TeachRequest, Teacher, letter_choices};
use crate::control::Control;
use crate::error::Result;
use crate::model::ModelSpec;
use crate::report::Report;

const PARTS: usize = 4;

/// A run whose photos and folder are checked, before any model is loaded.
pub struct Teaching {
    teacher: Teacher,
    files: DerivedFiles,
}

/// What `Teaching::write_lessons` did.
pub struct Exported {
    pub lessons: usize,
    pub bad_photos: Vec<String>,
}

impl Teaching {
    pub fn prepare(request: TeachRequest, control: &Control) -> Result<Self> {
        let files = Report::files_in(&request.work_folder(), request.replace)?;
        Ok(Self { teacher: request.prepare(control)?, files })
    }

    /// Only the files for other trainers, which need no more memory than the model.
    pub fn write_lessons(&self, host: &mut Host, control: &Control) -> Result<Exported> {
        let session = host.session(control)?;
        let (plan, _lock) = self.teacher.claim(session, control)?;
        let notes = self.teacher.take_notes(&plan, session, control)?;
        let lessons = self.teacher.export(&plan, &notes, session.checkpoint(), control)?;
        Ok(Exported { lessons, bad_photos: notes.bad_photos() })
    }

    /// Starts or resumes it, and writes its reports. `host` has its own model again afterwards.
    pub fn run(&self, host: &mut Host, control: &Control) -> Result<Report> {
        let part = |index: usize| control.for_part("Teaching", index, PARTS);
        let session = host.session(control)?;
        self.teacher.check_trainable(session)?;
        let (plan, _lock) = self.teacher.claim(session, control)?;
        self.audit(AUDIT_FOLDERS[0], &plan, host, &part(0))?;
        if !self.teacher.is_trained() {
            let session = host.session(control)?;
            let notes = self.teacher.take_notes(&plan, session, &part(1))?;
            self.teacher.export(&plan, &notes, session.checkpoint(), control)?;
            self.teacher.train(&plan, &notes, session, &part(2))?;
        }
        // The adapter is loaded from its files, so that the audit is of what the user gets.
        let (own, out) = (host.spec.clone(), &self.teacher.request.out);
        host.use_model(&ModelSpec { adapter: Some(out.display().to_string()), ..own.clone() });
        let after = self.audit(AUDIT_FOLDERS[1], &plan, host, &part(3));
        host.use_model(&own);
        after?;
        let report = Taught::read(out)?.report();
        report.write_into(&self.files).map(|()| report)
    }

    /// Audits the host's model into the folder `name`.
    fn audit(&self, name: &str, plan: &TeachPlan, host: &mut Host, control: &Control) -> Result<()> {
        let choices = Choices { seed: Some(plan.seed), detail: Some(plan.detail), ..Choices::default() };
        let out = self.teacher.request.work_folder().join(name);
        let order = AuditOrder { spec: plan.audit(), out, choices, ..AuditOrder::default() };
        let session = host.session(control)?;
        let defaults = Defaults::of(session.checkpoint(), session.backend());
        let audit = Audit::prepare(order.request(Some(&defaults))?, self.teacher.request.replace, control)?;
        audit.run(Answerer::Here(session), control)?;
        letter_choices(&order.spec, &order.out, session, &plan.settings(1), control)
    }
}
