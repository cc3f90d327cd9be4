//! The Test tab: start an audit, read it as it comes, and open its failures.

use super::audit_failures::Failures;
use super::audit_setup::Setup;
use crate::figure::Figure;
use crate::report::CommandLine;
use crate::report::figures::{audit_figures, report_figure};
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::disk::{DiskTask, PairedAudits, Scores};
use crate::ui::drawing::{empty_state, path_field, present_figure};
use egui::Ui;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Default)]
pub struct AuditView {
    setup: Setup,
    path: String,
    other_path: String,
    scores: Option<Arc<Scores>>,
    /// What stands above the failures, and what below.
    figures: [Figure; 2],
    failures: Failures,
    paired: Option<([PathBuf; 2], Figure)>,
}

impl AuditView {
    pub fn is_about(&self, folder: &Path) -> bool {
        self.setup.started.as_deref() == Some(folder) || self.folder() == Some(folder)
    }

    pub fn folder(&self) -> Option<&Path> {
        self.scores.as_ref().map(|scores| &*scores.folder)
    }

    pub fn open(&mut self, scores: Arc<Scores>) {
        self.paired.take_if(|(folders, _)| folders[0] != scores.folder);
        self.figures = audit_figures(&scores.results, &scores.report);
        self.scores = Some(scores);
    }

    pub fn open_paired(&mut self, PairedAudits { folders, report }: PairedAudits) {
        self.paired = Some((folders, report_figure(&report)));
    }

    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext) {
        ui.horizontal(|ui| {
            ui.label("Open");
            if let Some(path) = path_field(ui, &mut self.path, "An earlier audit's folder; then Enter", "Audit to open")
            {
                context.send(Command::Disk(DiskTask::OpenFolder(path)));
            }
        });
        if self.setup.show(ui, context) {
            (self.scores, self.paired) = (None, None);
        }
        ui.separator();
        let Some(scores) = self.scores.clone() else {
            empty_state(
                ui,
                "How often does this model mix images up?",
                "Press “Run the audit”; it needs no data. It draws receipts, tables, signs and shapes, each with a fact that no \
                other image of its set has, and asks about one image at a time. What the model cannot read in that image alone \
                is never counted as a leak.",
            );
            return;
        };
        if let Some((folders, figure)) = &self.paired {
            let goes_back = ui.button("Back to the one audit").clicked();
            present_figure(ui, context, figure.clone());
            context.sheet().commands.push(CommandLine::report_of_both(folders));
            self.paired.take_if(|_| goes_back);
            return;
        }
        present_figure(ui, context, self.figures[0].clone());
        ui.horizontal(|ui| {
            ui.label("Compare with");
            let hint = "Another audit of the same seed; then Enter";
            if let Some(other) = path_field(ui, &mut self.other_path, hint, "Audit to compare with") {
                context.send(Command::Disk(DiskTask::PairAudits([scores.folder.clone(), other])));
            }
        });
        ui.separator();
        self.failures.show(ui, context, &scores);
        ui.separator();
        present_figure(ui, context, self.figures[1].clone());
        context.sheet().commands.push(CommandLine::report(&scores.folder));
    }
}
