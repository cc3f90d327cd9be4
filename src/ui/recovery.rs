//! A copy of the latest run, which only a crash leaves behind.

use crate::error::{Context, Result};
use crate::store::{EXTENSION, Run};
use crate::system::create_folder;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// Each window has its own file, and holds a lock beside it for as long as it lives.
pub struct Recovery {
    lock: NamedTempFile,
}

impl Recovery {
    pub fn new(config_folder: &Path) -> Result<Self> {
        let folder = config_folder.join("recovery");
        create_folder(&folder)?;
        let lock = tempfile::Builder::new().prefix("run-").suffix(".lock").tempfile_in(&folder);
        let lock = lock.and_then(|lock| lock.as_file().lock().map(|()| lock));
        Ok(Self {
            lock: lock.context(|| {
                format!("runs cannot be recovered after a crash, since {} is not writable", folder.display())
            })?,
        })
    }

    fn path(&self) -> PathBuf {
        self.lock.path().with_extension(EXTENSION)
    }

    pub fn save(&self, run: &Run) -> Result<()> {
        run.save(&self.path())
    }

    /// Takes over the newest run of a window that is gone.
    pub fn adopt(&self) -> Option<Result<Run>> {
        let is_orphan = |path: &PathBuf| {
            std::fs::File::open(path.with_extension("lock")).map_or(true, |lock| lock.try_lock().is_ok())
        };
        let files = self.lock.path().parent()?.read_dir().ok()?.flatten().map(|entry| entry.path());
        let newest = files
            .filter(|path| Run::is_run_file(path))
            .filter(is_orphan)
            .max_by_key(|path| path.metadata().and_then(|file| file.modified()).ok())?;
        let run = Run::open(&newest);
        let _ = std::fs::remove_file(newest.with_extension("lock"));
        let _ = std::fs::rename(&newest, if run.is_ok() { self.path() } else { newest.with_extension("unread") });
        Some(run)
    }

    /// On a clean exit.
    pub fn discard(self) {
        let _ = std::fs::remove_file(self.path());
    }
}
