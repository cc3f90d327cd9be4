//! Each window's workspace file, which outlives it.

use crate::error::{Context, Result};
use crate::private::{self, WORKSPACES_FOLDER};
use crate::store::{Run, Workspace, WorkspaceInputs};
use crate::system::{entries, extension};
use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

const EXTENSION: &str = "workspace";
/// How many workspaces of earlier windows are kept.
const KEPT: usize = 8;

/// Each window has its own file, and holds a lock beside it for as long as it lives.
pub struct Workspaces {
    folder: PathBuf,
    lock: NamedTempFile,
}

fn new_lock(folder: &Path) -> Result<NamedTempFile> {
    private::create_folder(folder)?;
    let lock = tempfile::Builder::new().prefix("run-").suffix(".lock").tempfile_in(folder);
    lock.and_then(|lock| lock.as_file().lock().map(|()| lock))
        .context(|| format!("your work cannot be kept for the next start, since {} is not writable", folder.display()))
}

impl Workspaces {
    pub fn new(config_folder: &Path) -> Result<Self> {
        let folder = config_folder.join(WORKSPACES_FOLDER);
        Ok(Self { lock: new_lock(&folder)?, folder })
    }

    fn path(&self) -> PathBuf {
        self.lock.path().with_extension(EXTENSION)
    }

    pub fn save(&self, inputs: &WorkspaceInputs, run: Option<&Run>) -> Result<()> {
        inputs.save(run, &self.path()).context(|| "cannot keep your work for the next start")
    }

    /// The workspaces of earlier windows, the newest first.
    pub fn earlier(&self) -> Vec<PathBuf> {
        let is_orphan = |path: &PathBuf| {
            std::fs::File::open(path.with_extension("lock")).map_or(true, |lock| lock.try_lock().is_ok())
        };
        let files = entries(&self.folder);
        let mut earlier: Vec<PathBuf> =
            files.filter(|path| extension(path) == EXTENSION || Run::is_run_file(path)).filter(is_orphan).collect();
        earlier.sort_by_cached_key(|path| Reverse(path.metadata().and_then(|file| file.modified()).ok()));
        earlier
    }

    pub fn delete_oldest(&self) {
        for path in self.earlier().into_iter().filter(|path| !Run::is_run_file(path)).skip(KEPT) {
            let _ = std::fs::remove_file(path.with_extension("lock"));
            let _ = std::fs::remove_file(path);
        }
    }

    /// Makes this window's file an earlier one, and starts another.
    pub fn set_aside(&mut self) -> Result<()> {
        new_lock(&self.folder).map(|lock| self.lock = lock)
    }

    /// Takes over an earlier one. One that cannot be read is kept under another name.
    pub fn adopt(&mut self, path: &Path) -> Result<Workspace> {
        let workspace = Workspace::open(path);
        let aside = path.with_extension("unread");
        if workspace.is_ok() {
            self.set_aside()?;
        }
        let _ = std::fs::remove_file(path.with_extension("lock"));
        let _ = std::fs::rename(path, if workspace.is_ok() { self.path() } else { aside.clone() });
        workspace.context(|| format!("cannot reopen your earlier work, which is kept as {}", aside.display()))
    }
}
