//! One record on its way to a case.

use crate::dataset::answer::AnswerForm;
use crate::dataset::doubt::Doubt;
use crate::dataset::files::ReadingOptions;
use crate::dataset::layout::Layout;
use crate::dataset::source::Source;
use crate::dataset::table::{Cell, Record};
use crate::error::Result;
use std::path::{Path, PathBuf};

pub struct Reading<'a> {
    pub layout: Layout,
    pub file: &'a Path,
    pub record: &'a Record,
    /// The row's category in lower case, or nothing.
    pub task: &'a str,
    pub given: ReadingOptions,
    pub doubts: Vec<Doubt>,
    /// As in `Row`.
    pub answer_form: Option<AnswerForm>,
}

/// The first that exists, or else the first, for the message.
pub fn first_existing(paths: Vec<PathBuf>) -> PathBuf {
    paths.iter().find(|path| path.exists()).unwrap_or(&paths[0]).clone()
}

pub fn without_stray_markers(text: String, images: usize) -> String {
    if text.matches("<image>").count() == images { text } else { text.replace("<image>", "") }
}

impl Reading<'_> {
    pub fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(self.file)
    }

    pub fn image(&self, column: &str) -> Result<Source> {
        Source::of(self.record.get(column), column, self.folder())
    }

    /// Images whose paths may start with a folder that the download does not have.
    pub fn located(&self, names: &str) -> Result<Vec<Source>> {
        let folder = self.folder();
        let locate = |cell: &Cell| {
            let Some(path) = cell.text().map(|path| path.trim_start_matches("./")) else {
                return Source::of(cell, "image list", folder);
            };
            let shorter = path.split_once('/').map_or(path, |(_, rest)| rest);
            let roots = [folder.to_owned(), folder.join("images"), folder.join("..")];
            let paths = roots.iter().flat_map(|root| [root.join(path), root.join(shorter)]);
            Ok(Source::File(first_existing(paths.collect())))
        };
        self.record.get(names).items().iter().map(locate).collect()
    }
}
