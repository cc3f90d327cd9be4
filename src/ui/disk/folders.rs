//! Data sets, results folders, scans, syntheses and taught adapters, as the files' thread reads them.

use crate::batch::eval::{Paired, Results, RowResult, Task};
use crate::batch::scan::Scan;
use crate::batch::synth::Synthesis;
use crate::batch::teach::{Taught, TeachPlan, WORK_FOLDER};
use crate::dataset::{Dataset, Encoding, Layout, ReadingOptions, is_undecodable};
use crate::error::{Error, Result, fail};
use crate::picture::image_files;
use crate::report::Report;
use crate::store::View;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The table holds this many rows. The figures cover all.
const MAX_ROWS: usize = 50_000;

pub enum Contents {
    Data(PathBuf, Layout, Option<Encoding>),
    /// A table that is in another encoding than was tried.
    Undecoded(PathBuf, Error),
    Scores(Arc<Scores>),
    /// A folder to scan, with its number of photos.
    Photos(PathBuf, usize),
    Scan(Arc<Scan>),
    Synthesis(Arc<Synthesis>),
    Teaching(Box<TeachingFolder>),
}

impl Contents {
    pub fn view(&self) -> View {
        match self {
            Self::Scores(scores) if scores.results.plan.task == Task::Audit => View::Audit,
            Self::Data(..) | Self::Undecoded(..) | Self::Scores(_) => View::DataSet,
            Self::Photos(..) | Self::Scan(_) => View::Scan,
            Self::Synthesis(_) => View::Synthesis,
            Self::Teaching(_) => View::Teach,
        }
    }

    pub fn path(&self) -> &Path {
        match self {
            Self::Data(path, ..) | Self::Undecoded(path, _) | Self::Photos(path, _) => path,
            Self::Scores(scores) => &scores.folder,
            Self::Scan(scan) => &scan.folder,
            Self::Synthesis(synthesis) => &synthesis.folder,
            Self::Teaching(teaching) => &teaching.folder,
        }
    }
}

pub struct Scores {
    pub folder: PathBuf,
    pub results: Results,
    pub report: Report,
    pub rows: Vec<RowResult>,
}

pub struct TeachingFolder {
    pub folder: PathBuf,
    pub plan: TeachPlan,
    /// `None` until the run is finished.
    pub report: Option<Report>,
}

pub struct PairedAudits {
    pub folders: [PathBuf; 2],
    pub report: Report,
}

pub fn pair(folders: [PathBuf; 2]) -> Result<PairedAudits> {
    let Some(paired) = Paired::read(&folders)? else {
        fail!("{} holds no other audit; give the folder of one with the same seed", folders[1].display());
    };
    Ok(PairedAudits { report: paired.report(false), folders })
}

/// Whether `eval`, `tune`, `scan`, `synth` or `teach` has written there.
pub fn is_output(path: &Path) -> bool {
    TeachPlan::is_at(path) || Synthesis::is_at(path) || Scan::is_at(path) || !Results::folders(path).is_empty()
}

pub fn read_for_scan(path: &Path) -> Result<Contents> {
    let is_result = Scan::is_at(path) || Synthesis::is_at(path) || Results::folders(path) == [path];
    if is_result { read(path) } else { Ok(Contents::Photos(path.to_owned(), image_files(path)?.len())) }
}

pub fn read_data(path: &Path, encoding: Option<Encoding>) -> Result<Contents> {
    match Dataset::open(path, ReadingOptions { encoding, ..ReadingOptions::default() }) {
        Ok(dataset) => Ok(Contents::Data(path.to_owned(), dataset.layout, encoding)),
        Err(error) if is_undecodable(path, encoding) => Ok(Contents::Undecoded(path.to_owned(), error)),
        Err(error) => Err(error),
    }
}

pub fn read(path: &Path) -> Result<Contents> {
    if Scan::is_at(path) {
        return Ok(Contents::Scan(Scan::read(path)?.into()));
    }
    if Synthesis::is_at(path) {
        return Ok(Contents::Synthesis(Synthesis::read(path)?.into()));
    }
    if let Some(plan) = TeachPlan::read(path)? {
        let is_finished = Report::is_written_in(&path.join(WORK_FOLDER));
        let report = is_finished.then(|| Taught::read(path)).transpose()?.map(|taught| taught.report());
        return Ok(Contents::Teaching(TeachingFolder { folder: path.to_owned(), plan, report }.into()));
    }
    if Results::folders(path) != [path] {
        // A data set's folder may hold its own results folder.
        let data = read_data(path, None);
        if data.is_ok() || !is_output(path) {
            return data;
        }
    }
    let mut rows = Vec::new();
    let results = Results::read(&[path.to_owned()], |row| rows.extend((rows.len() < MAX_ROWS).then_some(row)))?;
    rows.sort_by_key(|row| row.row);
    Ok(Contents::Scores(Scores { folder: path.to_owned(), report: results.report(), results, rows }.into()))
}
