//! The digests of the files that leakscope wrote, which prove a file to be ours and unchanged.

use crate::error::{Context, Result};
use crate::private::{self, RECEIPTS_FILE};
use crate::system::{Readers, config_folder, write_pieces_atomically};
use blake3::Hash;
use std::io::Write;
use std::path::{Path, PathBuf};

/// Beyond this size, the older half of the receipts is dropped.
const MAX_BYTES: u64 = 8_000_000;
const IN_RESULTS_FOLDER: &str = ".written";

/// A line for each file: its digest, and a note that must not travel with it. The default keeps none.
#[derive(Debug, Clone, Default)]
pub enum Receipts {
    #[default]
    None,
    /// Beside the settings, for the files that a user names.
    Private(PathBuf),
    /// In a results folder, so that they move with it.
    InResults(PathBuf),
}

impl Receipts {
    pub fn of_user() -> Self {
        Self::beside_settings(config_folder().as_deref())
    }

    pub fn beside_settings(config_folder: Option<&Path>) -> Self {
        config_folder.map_or(Self::None, |folder| Self::Private(folder.join(RECEIPTS_FILE)))
    }

    pub fn in_results(folder: &Path) -> Self {
        Self::InResults(folder.join(IN_RESULTS_FOLDER))
    }

    fn file(&self) -> Option<&Path> {
        match self {
            Self::None => None,
            Self::Private(file) | Self::InResults(file) => Some(file),
        }
    }

    pub fn is_empty(&self) -> bool {
        !self.file().is_some_and(Path::exists)
    }

    /// The note of the last file that had `digest`.
    pub fn find(&self, digest: Hash) -> Option<String> {
        let receipts = std::fs::read(self.file()?).ok()?;
        let start = format!("{digest} ");
        String::from_utf8_lossy(&receipts).lines().rev().find_map(|line| line.strip_prefix(&start)).map(String::from)
    }

    /// `note` is one line.
    pub fn add(&self, digest: Hash, note: &str) -> Result<()> {
        let (path, readers) = match self {
            Self::None => return Ok(()),
            Self::Private(path) => private::create_parent(path).map(|()| (path, Readers::Owner))?,
            Self::InResults(path) => (path, Readers::AsBefore),
        };
        let unwritable = || format!("cannot write {}", path.display());
        if path.metadata().is_ok_and(|file| file.len() > MAX_BYTES) {
            let all = std::fs::read(path).context(unwritable)?;
            let newer = all[all.len() / 2..].split_inclusive(|&byte| byte == b'\n').skip(1);
            write_pieces_atomically(path, newer.map(Ok), readers)?;
        }
        let mut options = std::fs::File::options();
        #[cfg(unix)]
        if readers == Readers::Owner {
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        // One appending write, so that commands that run side by side lose no line.
        let file = options.create(true).append(true).open(path);
        file.and_then(|mut file| file.write_all(format!("{digest} {note}\n").as_bytes())).context(unwritable)
    }
}

#[test]
fn the_newest_receipts_outlive_the_limit() {
    let folder = tempfile::tempdir().unwrap();
    let receipts = Receipts::beside_settings(Some(folder.path()));
    let digest = |number: u8| blake3::hash(&[number]);
    let note = "x".repeat(MAX_BYTES as usize / 10);
    (0..12).for_each(|number| receipts.add(digest(number), &note).unwrap());
    assert!(receipts.find(digest(0)).is_none() && receipts.find(digest(9)) == Some(note));
    assert!(receipts.file().unwrap().metadata().unwrap().len() < MAX_BYTES);
}
