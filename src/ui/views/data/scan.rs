//! Scans a folder of unlabelled photos, and lists its pairs by their leak.

use crate::batch::scan::{Scan, ScanRequest};
use crate::method::share_text;
use crate::report::CommandLine;
use crate::report::figures::{scan_heading, scanned_pair};
use crate::service::LongRun;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::disk::{Dialog, DiskTask, typed_paths};
use crate::ui::drawing::{empty_state, named, pager, path_field, present, with_hint};
use crate::ui::views::bars::place::{long_run_note, long_run_start};
use egui::{DragValue, Role, Ui};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const PAGE_PAIRS: usize = 8;

#[derive(Default)]
pub struct ScanView {
    path: String,
    /// The folder to scan, with its number of photos.
    photos: Option<(PathBuf, usize)>,
    out: String,
    /// 0 is two for each photo.
    pairs: usize,
    scan: Option<Arc<Scan>>,
    page: usize,
}

impl ScanView {
    pub fn open_photos(&mut self, folder: &Path, count: usize) {
        let folder = std::path::absolute(folder).unwrap_or(folder.to_owned());
        let name = folder.file_name().unwrap_or_default().display();
        self.out = folder.with_file_name(format!("{name}-scan")).display().to_string();
        self.photos = Some((folder, count));
        self.scan = None;
    }

    pub fn open(&mut self, scan: Arc<Scan>) {
        if !self.is_about(&scan.folder) {
            let images = &scan.plan.photos.paths;
            self.photos =
                images.first().and_then(|image| image.parent()).map(|folder| (folder.to_owned(), images.len()));
            self.out = scan.folder.display().to_string();
        }
        self.scan = Some(scan);
    }

    pub fn folder(&self) -> Option<&Path> {
        self.scan.as_ref().map(|scan| &*scan.folder)
    }

    pub fn is_about(&self, folder: &Path) -> bool {
        typed_paths(&self.out) == [folder]
    }

    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext) {
        ui.horizontal(|ui| {
            ui.label("Open");
            if let Some(path) = path_field(
                ui,
                &mut self.path,
                "A folder of photos, or of an earlier scan; then Enter",
                "Photos or scan",
            ) {
                context.send(Command::Disk(DiskTask::OpenForScan(path)));
            }
            if ui.button("Folder…").clicked() {
                context.send(Command::Ask(Dialog::PhotoFolder));
            }
        });
        self.setup(ui, context);
        let Some(scan) = self.scan.clone() else {
            return empty_state(
                ui,
                "Which of your photos leak into each other?",
                "Open a folder of photos, and scan it. The model drafts a caption for each photo, and is then asked about it \
                beside the photo that is most like it and the one that is least.",
            );
        };
        ui.separator();
        present(ui, context, "summary", scan_heading(&scan));
        context.sheet().commands.push(CommandLine::scan(&scan));
        for rank in ui.horizontal(|ui| pager(ui, &mut self.page, scan.pairs.len(), PAGE_PAIRS)).inner {
            ui.group(|ui| ui.horizontal_top(|ui| show_pair(ui, context, &scan, rank)));
        }
    }

    fn setup(&mut self, ui: &mut Ui, context: &ViewContext) {
        let Some((folder, count)) = &self.photos else { return };
        ui.horizontal(|ui| {
            ui.label(format!("Folder “{}”, photos: {count}.", folder.file_name().unwrap_or_default().display()));
            let label = ui.label("Most pairs");
            let shown = |pairs: f64, _| if pairs == 0.0 { (2 * count).to_string() } else { pairs.to_string() };
            ui.add(DragValue::new(&mut self.pairs).range(0..=2 * count).custom_formatter(shown)).labelled_by(label.id);
            if let Some(out) = long_run_start(ui, context, "Scan the photos", &mut self.out, "Scan folder") {
                let pairs = Some(self.pairs).filter(|&pairs| pairs > 0);
                let request =
                    ScanRequest { folder: folder.clone(), out, pairs, system: context.editor.inputs.system.clone() };
                context.send(Command::StartLongRun(LongRun::scan(request), context.editor.settings()));
            }
        });
        long_run_note(ui, context, "scan");
    }
}

fn show_pair(ui: &mut Ui, context: &ViewContext, scan: &Arc<Scan>, rank: usize) {
    let pair = &scan.pairs[rank];
    let [first, second] =
        pair.candidate.photos.map(|photo| format!("{} ({})", scan.name(photo), scan.photos[photo].caption));
    let name = format!("Open pair {}: L {}, {first} and {second}", rank + 1, share_text(pair.leak.share()));
    if with_hint(named(ui.button("Open"), Role::Button, name), &format!("In Compare:\n{first}\n{second}")).clicked() {
        context.send(Command::Disk(DiskTask::OpenScanned(scan.clone(), rank)));
    }
    ui.vertical(|ui| present(ui, context, "pairs", scanned_pair(scan, rank)));
}
