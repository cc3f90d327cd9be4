//! The thread for disks, dialogs and the clipboard, so that neither the window nor the model waits for them.

use super::folders;
use super::folders::Contents;
use super::paths::{choose_pages, open, open_typed, paste, pasted};
use super::tasks::{Dialog, DiskTask, Event, Occasion, Origin, PreviewOfData, Reporter, Work, Writable};
use super::workspaces::Workspaces;
use crate::batch::eval::{PREVIEW_ROWS, Preview, RowPreview};
use crate::batch::synth::Synthesis;
use crate::chat::OpenedRequest;
use crate::control::Control;
use crate::dataset::read_text;
use crate::error::{Result, catch_panic};
use crate::method::OwnRecipe;
use crate::overwrite::{Outputs, Replace};
use crate::picture::Picture;
use crate::receipts::Receipts;
use crate::report::export;
use crate::service::{Machine, Wake};
use crate::store::{RecordedExample, Run, Workspace};
use crate::system::extension;
use crate::ui::drawing::{enlargement, preview};
use crate::ui::state::Topic;
use crate::web::cancellable;
use crossbeam_channel::{Receiver, Sender, unbounded};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The list of rows has room for no more.
pub const PREVIEWS_OF_A_ROW: usize = 3;

pub struct Files {
    tasks: Sender<DiskTask>,
    reporter: Reporter,
    pub events: Receiver<Event>,
    pub unfinished: usize,
    /// Cancelled on quitting, so that only writing is waited for.
    reading: Control,
    thread: Option<std::thread::JoinHandle<()>>,
}

impl Files {
    pub fn spawn(context: &egui::Context, config_folder: Option<PathBuf>) -> Self {
        let (tasks, queue) = unbounded();
        let (sender, events) = unbounded();
        let receipts = Receipts::beside_settings(config_folder.as_deref());
        let reporter = Reporter { events: sender, context: context.clone(), topic: Topic::Other, receipts };
        let report = reporter.clone();
        let reading = Control::default();
        let control = reading.clone();
        let thread = std::thread::spawn(move || {
            let mut workspaces = config_folder.as_deref().and_then(|folder| report.problem(Workspaces::new(folder)));
            for task in queue.iter().take_while(|task| !matches!(task, DiskTask::Quit)) {
                let report = Reporter { topic: task.topic(), ..report.clone() };
                report.send(Event::Began(report.topic));
                if task.writes() || control.check().is_ok() {
                    report.problem(catch_panic(|| {
                        perform(task, &report, config_folder.as_deref(), workspaces.as_mut(), &control)
                    }));
                }
                report.send(Event::Done(report.topic));
            }
        });
        Self { tasks, reporter, events, unfinished: 0, reading, thread: Some(thread) }
    }

    pub fn send(&mut self, task: DiskTask) {
        self.unfinished += 1;
        let _ = self.tasks.send(task);
    }

    pub fn wake_window(&self) {
        self.reporter.context.request_repaint();
    }

    pub fn waker(&self) -> Wake {
        let window = self.reporter.context.clone();
        Arc::new(move || window.request_repaint())
    }

    /// Each dialog has a thread of its own, since it may stay open for long.
    pub fn ask(&self, dialog: Dialog, folder: Option<PathBuf>) {
        let report = self.reporter.clone();
        std::thread::spawn(move || {
            let picker = folder.into_iter().fold(rfd::FileDialog::new(), rfd::FileDialog::set_directory);
            let paths = match &dialog {
                Dialog::Open => picker
                    .set_title("Open images, a chat request, a run file or a data set")
                    .pick_files()
                    .unwrap_or_default(),
                Dialog::Save(name) => picker.set_file_name(name).save_file().into_iter().collect(),
                Dialog::ModelFolder | Dialog::AdapterFolder | Dialog::DataFolder | Dialog::PhotoFolder => {
                    picker.pick_folder().into_iter().collect()
                }
            };
            report.send(Event::Chosen(dialog, paths));
        });
    }
}

impl Drop for Files {
    /// Lets waiting saves finish.
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.reading.cancel();
            self.send(DiskTask::Quit);
            self.thread.take().map(std::thread::JoinHandle::join);
        }
    }
}

fn perform(
    task: DiskTask,
    report: &Reporter,
    config_folder: Option<&Path>,
    workspaces: Option<&mut Workspaces>,
    control: &Control,
) -> Result<()> {
    match task {
        DiskTask::Start(paths) if paths.is_empty() => {
            let last = workspaces.as_ref().and_then(|workspaces| workspaces.earlier().into_iter().next());
            switch_to(
                last.map_or(Work::Example(RecordedExample::default()), Work::Earlier),
                Occasion::Start,
                report,
                workspaces,
            )?;
        }
        DiskTask::Start(paths) => {
            open(&paths, report);
            list_earlier(workspaces, report);
        }
        DiskTask::SwitchTo(work) => switch_to(work, Occasion::Asked, report, workspaces)?,
        DiskTask::Open(paths) => open(&paths, report),
        DiskTask::OpenTyped(text) => open_typed(&text, report)?,
        DiskTask::FetchAndOpen(mut request) => {
            request.allow_fetching();
            report.send(Event::Request(cancellable(control, || OpenedRequest::of(*request))??.into()));
        }
        DiskTask::ChoosePages(file, text) => report.send(Event::Pages(file.clone(), choose_pages(&file, &text)?)),
        DiskTask::PairAudits(both) => report.send(Event::Paired(folders::pair(both)?.into())),
        DiskTask::Reopen(path) => report.send(Event::Folder(folders::read(&path)?, Occasion::Reopened)),
        DiskTask::OpenFolder(path) => report.send(Event::Folder(folders::read(&path)?, Occasion::Asked)),
        DiskTask::OpenData(path, encoding) => {
            report.send(Event::Folder(folders::read_data(&path, Some(encoding))?, Occasion::Asked))
        }
        DiskTask::OpenForScan(path) => report.send(Event::Folder(folders::read_for_scan(&path)?, Occasion::Asked)),
        DiskTask::OpenScanned(scan, rank) => {
            let photos =
                scan.pairs[rank].candidate.photos.iter().map(|&photo| Picture::reopen(&scan.plan.photos.paths[photo]));
            report.send(Event::ScannedPair(scan.clone(), rank, photos.collect::<Result<_>>()?));
        }
        DiskTask::Refresh(folder) if folders::is_output(&folder) => {
            report.send(Event::Folder(folders::read(&folder)?, Occasion::Refreshed))
        }
        DiskTask::OpenRow(plan, row) => report.send(Event::Row(plan.clone(), plan.inputs(&row, control)?.into())),
        DiskTask::Review { folder, record, rejected } => {
            let mut synthesis = Synthesis::read(&folder)?;
            synthesis.set_rejected(record, rejected)?;
            report.send(Event::Folder(Contents::Synthesis(synthesis.into()), Occasion::Refreshed));
        }
        DiskTask::Enlarge(picture) => {
            report.send(Event::Enlarged(picture.clone(), enlargement(&report.context, &picture)))
        }
        DiskTask::Preview(path) => {
            // The scan or the synthesis names the images that it could not read.
            let Ok(picture) = Picture::reopen(&path) else { return Ok(()) };
            report.send(Event::Preview(path, preview(&report.context, &picture)));
        }
        DiskTask::PreviewData(request) => {
            let rows = catch_panic(|| Preview::of(&request, PREVIEW_ROWS, control));
            let thumbnails = |row: &RowPreview| {
                let pictures = row.content.iter().flat_map(|content| &content.pictures);
                pictures.map(|picture| preview(&report.context, picture)).collect()
            };
            let thumbnails = rows.iter().flat_map(|preview| &preview.rows).map(thumbnails).collect();
            report.send(Event::DataPreview(PreviewOfData { preview: rows, thumbnails }.into()));
        }
        // Opening a row says what is wrong with the data.
        DiskTask::PreviewRows(plan, rows) => {
            _ = plan.visit_pictures(&rows, control, |row, pictures| {
                let previews = pictures.iter().take(PREVIEWS_OF_A_ROW).map(|picture| preview(&report.context, picture));
                report.send(Event::RowPreviews(plan.data.clone(), row, previews.collect()));
            })
        }
        DiskTask::Paste => paste(report)?,
        DiskTask::Pasted(image) => report.send(pasted(
            image.resolution(),
            image.pixels().iter().flat_map(|pixel| pixel.to_srgba_unmultiplied()).collect(),
        )?),
        DiskTask::Write { path, replace: Replace::OnlyOurs, .. } if path.exists() => {
            report.send(Event::Exists(path, report.topic))
        }
        DiskTask::Write { what, path, replace } => {
            let outputs = Outputs::new(report.receipts.clone(), replace);
            match what {
                Writable::Run(run, _) if Run::is_run_file(&path) => run.save(&path, &outputs),
                Writable::Recipe(text) if extension(&path) == "json" => outputs.write(
                    &path,
                    format!("{:#}\n", serde_json::json!(OwnRecipe::parse(&text, "the recipe")?)).as_bytes(),
                ),
                Writable::Recipe(text) | Writable::Request(text) => outputs.write(&path, text.as_bytes()),
                Writable::Run(run, options) => export(&run, &path, options, &outputs),
                Writable::Figure(figure, width, inputs) => {
                    figure.write(&path, width, &outputs.sparing(Picture::paths(&inputs)))
                }
            }?;
            report.send(Event::Written(std::path::absolute(&path).unwrap_or(path), report.topic));
        }
        DiskTask::OpenRecipe(path) => report.send(Event::Recipe(path.clone(), read_text(&path)?)),
        DiskTask::SaveWorkspace(inputs, run) => {
            workspaces.map_or(Ok(()), |workspaces| workspaces.save(&inputs, run.as_deref()))?
        }
        DiskTask::SavePreferences(preferences) => config_folder.map_or(Ok(()), |folder| preferences.save(folder))?,
        DiskTask::Survey(spec) => report.send(Event::Machine(Machine::here(&spec)?)),
        DiskTask::Refresh(_) | DiskTask::Quit => {}
    }
    Ok(())
}

fn list_earlier(workspaces: Option<&mut Workspaces>, report: &Reporter) {
    let Some(workspaces) = workspaces else { return };
    workspaces.delete_oldest();
    let titled = |path: PathBuf| {
        let title = Workspace::title(&path).unwrap_or("A run that a crash left".into());
        (path, title)
    };
    report.send(Event::EarlierWork(workspaces.earlier().into_iter().map(titled).collect()));
}

/// A workspace that cannot be read at the start gives way to the first example.
fn switch_to(work: Work, occasion: Occasion, report: &Reporter, mut workspaces: Option<&mut Workspaces>) -> Result<()> {
    let (path, example) = match work {
        Work::Earlier(path) => (Some(path), RecordedExample::default()),
        Work::Example(example) => (None, example),
    };
    let adopted =
        path.as_ref().zip(workspaces.as_mut()).and_then(|(path, workspaces)| report.problem(workspaces.adopt(path)));
    if let Some(workspace) = adopted {
        report.send(Event::Workspace(workspace.into(), occasion));
    } else if occasion == Occasion::Start || path.is_none() {
        workspaces.as_mut().map_or(Ok(()), |workspaces| workspaces.set_aside())?;
        report.send(Event::Run(example.run()?.into(), Origin::Example(example)));
    }
    list_earlier(workspaces, report);
    Ok(())
}
