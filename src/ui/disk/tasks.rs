//! What the files' thread is asked to do, and what it reports.

use super::folders::{Contents, PairedAudits};
use crate::batch::eval::{EvalPlan, EvalRequest, Preview, RowInputs, RowResult};
use crate::batch::scan::Scan;
use crate::chat::OpenedRequest;
use crate::dataset::{ChatRequest, Encoding};
use crate::error::Result;
use crate::figure::{Figure, Width};
use crate::model::ModelSpec;
use crate::overwrite::Replace;
use crate::picture::Picture;
use crate::receipts::Receipts;
use crate::report::ExportOptions;
use crate::service::Machine;
use crate::store::{RecordedExample, Run, Workspace, WorkspaceInputs};
use crate::ui::state::{Preferences, Topic};
use crossbeam_channel::Sender;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone)]
pub enum Writable {
    /// A run, saved as a run file or an export according to the extension.
    Run(Box<Run>, ExportOptions),
    /// A figure, and the pictures that it must not replace.
    Figure(Figure, Width, Vec<Picture>),
    /// A recipe's text.
    Recipe(String),
    /// The JSON of a fixed request.
    Request(String),
}

/// Why a folder or a workspace was read.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Occasion {
    Asked,
    Start,
    Reopened,
    Refreshed,
}

#[derive(Clone)]
pub enum Work {
    Example(RecordedExample),
    /// A workspace of an earlier window.
    Earlier(PathBuf),
}

pub enum DiskTask {
    /// Opens these paths or, without any, the last workspace or else the example.
    Start(Vec<PathBuf>),
    /// The present workspace is kept.
    SwitchTo(Work),
    /// A folder that a workspace had open.
    Reopen(PathBuf),
    /// Images, folders, run files and data sets.
    Open(Vec<PathBuf>),
    /// Paths as they were typed or pasted, or a chat request's JSON.
    OpenTyped(String),
    /// The user has allowed its images on the web to be fetched.
    FetchAndOpen(Box<ChatRequest>),
    /// Other pages of this file, as the user typed them.
    ChoosePages(PathBuf, String),
    PairAudits([PathBuf; 2]),
    /// A data set, a results folder, a scan, a synthesis or a taught adapter.
    OpenFolder(PathBuf),
    /// A table in text that is not Unicode.
    OpenData(PathBuf, Encoding),
    /// A scan, or else photos to scan.
    OpenForScan(PathBuf),
    /// The pair of this rank, from 0.
    OpenScanned(Arc<Scan>, usize),
    /// Reads a running job's folder again, once it exists.
    Refresh(PathBuf),
    OpenRow(Box<EvalPlan>, Box<RowResult>),
    Review {
        folder: PathBuf,
        record: usize,
        rejected: bool,
    },
    Preview(PathBuf),
    Enlarge(Picture),
    PreviewData(Box<EvalRequest>),
    /// These rows ascend.
    PreviewRows(Box<EvalPlan>, Vec<RowResult>),
    Paste,
    Pasted(Arc<egui::ColorImage>),
    Write {
        what: Writable,
        path: PathBuf,
        replace: Replace,
    },
    OpenRecipe(PathBuf),
    SaveWorkspace(Box<WorkspaceInputs>, Option<Box<Run>>),
    SavePreferences(Box<Preferences>),
    Survey(ModelSpec),
    Quit,
}

impl DiskTask {
    pub fn topic(&self) -> Topic {
        match self {
            Self::Open(_) | Self::OpenFolder(_) | Self::OpenForScan(_) | Self::OpenScanned(..) | Self::OpenRow(..) => {
                Topic::Opening
            }
            Self::Start(_) | Self::OpenData(..) | Self::Paste | Self::Pasted(_) => Topic::Opening,
            Self::OpenTyped(_) | Self::FetchAndOpen(_) | Self::ChoosePages(..) | Self::PairAudits(_) => Topic::Opening,
            Self::Write { what: Writable::Request(_), .. } => Topic::Fix,
            Self::OpenRecipe(_) | Self::Write { what: Writable::Recipe(_), .. } => Topic::Recipe,
            Self::Write { .. } => Topic::Writing,
            _ => Topic::Other,
        }
    }

    pub fn writes(&self) -> bool {
        matches!(self, Self::Review { .. } | Self::Write { .. } | Self::SaveWorkspace(..) | Self::SavePreferences(_))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Origin {
    Example(RecordedExample),
    File(PathBuf),
    /// Left by a crash of an earlier release.
    Recovered,
    Workspace,
}

pub struct PreviewOfData {
    pub preview: Result<Preview>,
    /// The thumbnails of each of the preview's rows.
    pub thumbnails: Vec<Vec<egui::TextureHandle>>,
}

pub enum Event {
    Pictures(Vec<Picture>),
    /// The pages that were chosen from this file.
    Pages(PathBuf, Vec<Picture>),
    Request(Box<OpenedRequest>),
    /// It has images on the web, which only the user can have fetched.
    NeedsFetching(Box<ChatRequest>),
    Paired(Box<PairedAudits>),
    News(String),
    Run(Box<Run>, Origin),
    Workspace(Box<Workspace>, Occasion),
    EarlierWork(Vec<(PathBuf, String)>),
    Folder(Contents, Occasion),
    Row(Box<EvalPlan>, Box<RowInputs>),
    ScannedPair(Arc<Scan>, usize, Vec<Picture>),
    Preview(PathBuf, egui::TextureHandle),
    Enlarged(Picture, egui::TextureHandle),
    /// The thumbnails of the row with this number in this data set.
    RowPreviews(PathBuf, usize, Vec<egui::TextureHandle>),
    DataPreview(Box<PreviewOfData>),
    Written(PathBuf, Topic),
    /// A file's text, which may be wrong.
    Recipe(PathBuf, String),
    /// Nothing was written, since the file exists.
    Exists(PathBuf, Topic),
    /// The paths that a dialog chose. A dialog that cannot be shown gives none, like one that was cancelled.
    Chosen(Dialog, Vec<PathBuf>),
    Machine(Machine),
    Began(Topic),
    Problem(Topic, String),
    /// One task is over.
    Done(Topic),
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
pub struct Reporter {
    pub events: Sender<Event>,
    pub context: egui::Context,
    /// The topic of the task at hand.
    pub topic: Topic,
    pub receipts: Receipts,
}

impl Reporter {
    pub fn send(&self, event: Event) {
        let _ = self.events.send(event);
        self.context.request_repaint();
    }

    pub fn problem<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.send(Event::Problem(self.topic, error.to_string()))).ok()
    }
}
