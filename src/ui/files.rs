//! The thread for disks, dialogs and the clipboard, so that neither the window nor the model waits for them.

use super::folders;
use super::folders::Contents;
use super::preferences::Preferences;
use super::recovery::Recovery;
use crate::batch::eval::{Plan, RowInputs, RowResult};
use crate::batch::scan::Scan;
use crate::batch::synth::Synthesis;
use crate::compute::{Backend, DeviceChoice};
use crate::control::Control;
use crate::dataset::read_text;
use crate::error::{Context, Result, catch_panic, fail};
use crate::method::OwnRecipe;
use crate::model::{Listing, list_models};
use crate::overwrite::FileKind;
use crate::picture::{MAX_PICTURES, Picture, expand_folders, image_files, shrink_to_fit};
use crate::report::{ExportOptions, export};
use crate::store::{Run, example_run};
use crate::system::write_atomically;
use crossbeam_channel::{Receiver, Sender, unbounded};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const RECIPE_FILE: FileKind =
    FileKind { name: "a recipe", recognises: |start| OwnRecipe::is_one(&String::from_utf8_lossy(start)) };

pub enum Task {
    /// Opens these paths or, without any, a crashed window's run or else the example.
    Start(Vec<PathBuf>),
    /// Images, folders, run files and data sets.
    Open(Vec<PathBuf>),
    /// A data set, a results folder, a scan or a synthesis.
    OpenFolder(PathBuf),
    /// A scan, or else photos to scan.
    OpenForScan(PathBuf),
    /// The pair of this rank, from 0.
    OpenScanned(Arc<Scan>, usize),
    /// Reads a running job's folder again, once it exists.
    Refresh(PathBuf),
    OpenRow(Box<Plan>, Box<RowResult>),
    Review {
        folder: PathBuf,
        record: usize,
        rejected: bool,
    },
    Preview(PathBuf),
    Paste,
    Pasted(Arc<egui::ColorImage>),
    /// A run file or an export, by its extension.
    Write {
        run: Box<Run>,
        path: PathBuf,
        options: ExportOptions,
        replace: bool,
    },
    OpenRecipe(PathBuf),
    WriteRecipe(PathBuf, String),
    Autosave(Box<Run>),
    SavePreferences(Preferences),
    ListModels(DeviceChoice),
    Quit,
}

impl Task {
    fn writes(&self) -> bool {
        matches!(
            self,
            Self::Review { .. }
                | Self::Write { .. }
                | Self::WriteRecipe(..)
                | Self::Autosave(_)
                | Self::SavePreferences(_)
        )
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Origin {
    Example,
    File(PathBuf),
    Recovered,
}

pub enum Event {
    Pictures(Vec<Picture>),
    Run(Box<Run>, Origin),
    /// With whether the user asked for it just now.
    Folder(Contents, bool),
    Row(Box<Plan>, Box<RowInputs>),
    ScannedPair(Arc<Scan>, usize, Vec<Picture>),
    Preview(PathBuf, egui::TextureHandle),
    Written(PathBuf),
    /// A file's text, which may be wrong.
    Recipe(PathBuf, String),
    RecipeWritten(PathBuf),
    /// Nothing was written, since the file exists.
    Exists,
    /// The paths that a dialog chose. A dialog that cannot be shown gives none, like one that was cancelled.
    Chosen(Dialog, Vec<PathBuf>),
    Models {
        device: String,
        fallback: Option<String>,
        models: Vec<Listing>,
    },
    Problem(String),
    /// One task is over.
    Done,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Dialog {
    Open,
    Save(String),
    ModelFolder,
    AdapterFolder,
    DataFolder,
    PhotoFolder,
}

#[derive(Clone)]
struct Reporter(Sender<Event>, egui::Context);

impl Reporter {
    fn send(&self, event: Event) {
        let _ = self.0.send(event);
        self.1.request_repaint();
    }

    fn problem<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.send(Event::Problem(error.to_string()))).ok()
    }
}

pub struct Files {
    tasks: Sender<Task>,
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
        let reporter = Reporter(sender, context.clone());
        let report = reporter.clone();
        let reading = Control::default();
        let control = reading.clone();
        let thread = std::thread::spawn(move || {
            let recovery = config_folder.as_deref().and_then(|folder| report.problem(Recovery::new(folder)));
            for task in queue {
                if matches!(task, Task::Quit) {
                    return recovery.map_or((), Recovery::discard);
                }
                if task.writes() || control.check().is_ok() {
                    report.problem(catch_panic(|| {
                        perform(task, &report, config_folder.as_deref(), recovery.as_ref(), &control)
                    }));
                }
                report.send(Event::Done);
            }
        });
        Self { tasks, reporter, events, unfinished: 0, reading, thread: Some(thread) }
    }

    pub fn send(&mut self, task: Task) {
        self.unfinished += 1;
        let _ = self.tasks.send(task);
    }

    /// Each dialog has a thread of its own, since it may stay open for long.
    pub fn ask(&self, dialog: Dialog) {
        let report = self.reporter.clone();
        std::thread::spawn(move || {
            let picker = rfd::FileDialog::new();
            let paths = match &dialog {
                Dialog::Open => {
                    picker.set_title("Open images, a run file or a data set").pick_files().unwrap_or_default()
                }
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
    /// Lets waiting saves finish. After a panic the recovery file stays.
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.reading.cancel();
            self.send(Task::Quit);
            self.thread.take().map(std::thread::JoinHandle::join);
        }
    }
}

fn perform(
    task: Task,
    report: &Reporter,
    config_folder: Option<&Path>,
    recovery: Option<&Recovery>,
    control: &Control,
) -> Result<()> {
    match task {
        Task::Start(paths) if paths.is_empty() => {
            match recovery.and_then(Recovery::adopt).and_then(|run| report.problem(run)) {
                Some(run) => report.send(Event::Run(run.into(), Origin::Recovered)),
                None => report.send(Event::Run(example_run()?.into(), Origin::Example)),
            }
        }
        Task::Start(paths) | Task::Open(paths) => open(&paths, report),
        Task::OpenFolder(path) => report.send(Event::Folder(folders::read(&path)?, true)),
        Task::OpenForScan(path) => report.send(Event::Folder(folders::read_for_scan(&path)?, true)),
        Task::OpenScanned(scan, rank) => {
            let photos = scan.pairs[rank].candidate.photos.iter().map(|&photo| Picture::open(&scan.plan.images[photo]));
            report.send(Event::ScannedPair(scan.clone(), rank, photos.collect::<Result<_>>()?));
        }
        Task::Refresh(folder) if folders::is_output(&folder) => {
            report.send(Event::Folder(folders::read(&folder)?, false))
        }
        Task::OpenRow(plan, row) => report.send(Event::Row(plan.clone(), plan.inputs(&row, control)?.into())),
        Task::Review { folder, record, rejected } => {
            let mut synthesis = Synthesis::read(&folder)?;
            synthesis.set_rejected(record, rejected)?;
            report.send(Event::Folder(Contents::Synthesis(synthesis.into()), false));
        }
        Task::Preview(path) => {
            // The scan or the synthesis names the images that it could not read.
            let Ok(picture) = Picture::open(&path) else { return Ok(()) };
            let small = shrink_to_fit(&picture.thumbnail, 128);
            let pixels = egui::ColorImage::from_rgb([small.width() as usize, small.height() as usize], &small);
            report.send(Event::Preview(path, report.1.load_texture("preview", pixels, egui::TextureOptions::LINEAR)));
        }
        Task::Paste => paste(report)?,
        Task::Pasted(image) => report.send(pasted(
            image.resolution(),
            image.pixels().iter().flat_map(|pixel| pixel.to_srgba_unmultiplied()).collect(),
        )?),
        Task::Write { path, replace: false, .. } if path.exists() => report.send(Event::Exists),
        Task::Write { run, path, options, .. } => {
            if Run::is_run_file(&path) { run.save(&path) } else { export(&run, &path, options) }?;
            report.send(Event::Written(std::path::absolute(&path).unwrap_or(path)));
        }
        Task::OpenRecipe(path) => report.send(Event::Recipe(path.clone(), read_text(&path)?)),
        Task::WriteRecipe(path, text) => {
            RECIPE_FILE.check_replaceable(&path)?;
            let recipe = OwnRecipe::parse(&text, "the recipe")?;
            let is_json = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("json"));
            let text = if is_json { format!("{:#}\n", serde_json::json!(recipe)) } else { text };
            write_atomically(&path, text.as_bytes())?;
            report.send(Event::RecipeWritten(path));
        }
        Task::Autosave(run) => recovery.map_or(Ok(()), |recovery| recovery.save(&run))?,
        Task::SavePreferences(preferences) => config_folder.map_or(Ok(()), |folder| preferences.save(folder))?,
        Task::ListModels(device) => {
            let backend = Backend::new(device)?;
            let models = list_models(backend.free_memory_bytes());
            report.send(Event::Models { device: backend.label(), fallback: backend.fallback, models });
        }
        Task::Refresh(_) | Task::Quit => {}
    }
    Ok(())
}

/// JSON may be a data set too, so it counts only if it reads as a recipe.
fn is_recipe_file(path: &Path) -> bool {
    const MAX_BYTES: u64 = 1 << 16;
    let ends_in = |extension: &str| path.extension().is_some_and(|end| end.eq_ignore_ascii_case(extension));
    let is_small = || path.metadata().is_ok_and(|file| file.len() < MAX_BYTES);
    ends_in("toml") || (ends_in("json") && is_small() && read_text(path).is_ok_and(|text| OwnRecipe::is_one(&text)))
}

/// Each bad file is named, and the others are kept.
fn open(paths: &[PathBuf], report: &Reporter) {
    let (runs, others): (Vec<PathBuf>, Vec<PathBuf>) = paths.iter().cloned().partition(|path| Run::is_run_file(path));
    for path in runs {
        report.problem(Run::open(&path).map(|run| report.send(Event::Run(run.into(), Origin::File(path)))));
    }
    let (recipes, others): (Vec<PathBuf>, Vec<PathBuf>) = others.into_iter().partition(|path| is_recipe_file(path));
    for path in recipes {
        report.problem(read_text(&path).map(|text| report.send(Event::Recipe(path, text))));
    }
    let is_data =
        |path: &PathBuf| folders::is_data_file(path) || (folders::is_output(path) && image_files(path).is_err());
    let (data, others): (Vec<PathBuf>, Vec<PathBuf>) = others.into_iter().partition(is_data);
    for path in data {
        report.problem(folders::read(&path).map(|contents| report.send(Event::Folder(contents, true))));
    }
    let files: Vec<PathBuf> =
        others.chunks(1).filter_map(|path| report.problem(expand_folders(path))).flatten().collect();
    if files.len() > MAX_PICTURES {
        return report.send(Event::Problem(format!(
            "{} images are over the limit of {MAX_PICTURES}; choose fewer",
            files.len()
        )));
    }
    let pictures: Vec<Picture> = files.iter().filter_map(|path| report.problem(Picture::open(path))).collect();
    if !pictures.is_empty() {
        report.send(Event::Pictures(pictures));
    }
}

fn paste(report: &Reporter) -> Result<()> {
    let mut clipboard = arboard::Clipboard::new().context(|| "cannot reach the clipboard; use the path field")?;
    if let Some(paths) = clipboard.get().file_list().ok().filter(|paths| !paths.is_empty()) {
        open(&paths, report);
    } else if let Ok(image) = clipboard.get_image() {
        report.send(pasted([image.width, image.height], image.bytes.into_owned())?);
    } else if let Ok(text) = clipboard.get_text() {
        open(&typed_paths(&text), report);
    } else {
        fail!("the clipboard holds no image; copy an image or its file first");
    }
    Ok(())
}

fn pasted([width, height]: [usize; 2], rgba: Vec<u8>) -> Result<Event> {
    let Some(image) = image::RgbaImage::from_raw(width as u32, height as u32, rgba) else {
        fail!("the clipboard's image is damaged; copy it again");
    };
    Ok(Event::Pictures(vec![Picture::from_image("pasted.png", image.into())?]))
}

/// One path a line, as people type them or file managers copy them: quoted, under `~`, or as `file://` addresses.
pub fn typed_paths(text: &str) -> Vec<PathBuf> {
    let path = |line: &str| match (line.strip_prefix("file://"), line.strip_prefix("~/").zip(dirs::home_dir())) {
        (Some(address), _) => percent_encoding::percent_decode_str(address).decode_utf8_lossy().as_ref().into(),
        (_, Some((rest, home))) => home.join(rest),
        _ => line.into(),
    };
    text.lines().map(|line| line.trim().trim_matches(['"', '\''])).filter(|line| !line.is_empty()).map(path).collect()
}
