//! The files that a long run makes anew from its journals, such as its reports. Users annotate them.

use super::journal::check_writable_folder;
use crate::error::{Context, Result};
use crate::overwrite::{Outputs, Replace};
use crate::receipts::Receipts;
use crate::system::extension;
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub struct DerivedFiles {
    folder: PathBuf,
    outputs: Outputs,
    /// A release that kept no receipts ran here, so nothing can show whether its files were edited.
    predates_receipts: bool,
}

impl DerivedFiles {
    /// `is_started` says that the folder holds a run's plan.
    pub fn in_folder(folder: &Path, is_started: bool, replace: Replace) -> Self {
        let receipts = Receipts::in_results(folder);
        let predates_receipts = is_started && receipts.is_empty();
        Self { folder: folder.to_owned(), outputs: Outputs::new(receipts, replace), predates_receipts }
    }

    pub fn sparing(self, input: &Path) -> Self {
        Self { outputs: self.outputs.sparing([input]), ..self }
    }

    /// Checks before the work that the files `names` may be written.
    pub fn check(&self, names: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
        check_writable_folder(&self.folder)?;
        let mut existing = names.into_iter().map(|name| self.folder.join(name)).filter(|path| path.exists());
        existing.try_for_each(|path| match self.predates_receipts {
            true => self.outputs.check_place(&path),
            false => self.outputs.check(&path),
        })
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.folder.join(name);
        if self.predates_receipts && std::fs::read(&path).is_ok_and(|old| old != bytes) {
            set_aside(&path)?;
        }
        self.outputs.write(&path, bytes)
    }
}

/// Renames report.md to report.earlier-1.md, or to the next number that is free.
fn set_aside(path: &Path) -> Result<()> {
    let mut names = (1..).map(|number: u32| path.with_extension(format!("earlier-{number}.{}", extension(path))));
    let free = names.find(|name| !name.exists()).unwrap_or_default();
    std::fs::rename(path, &free).context(|| format!("cannot keep {} as {}", path.display(), free.display()))
}
