//! A folder for long work: its plan in one file, and each finished piece as a line of another. A kill loses no line.

use crate::error::{Context, Result, fail};
use crate::system::{Readers, check_writable, create_folder, read_file, write_atomically, write_pieces_atomically};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use std::fs::{File, TryLockError};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

const LOCK_FILE: &str = ".lock";

pub fn pretty_json(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value).context(|| "cannot write the results as JSON")? + "\n")
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_atomically(path, pretty_json(value)?.as_bytes())
}

/// A JSON file of ours, whose `version` may be up to `newest`.
pub fn read_versioned<T: DeserializeOwned>(path: &Path, newest: u64) -> Result<T> {
    let damaged = || format!("{} is damaged; restore it, or start again in another folder", path.display());
    let value: Value = serde_json::from_slice(&read_file(path)?).context(damaged)?;
    if let Some(version) = value["version"].as_u64().filter(|&version| version > newest) {
        fail!(
            "{} has format version {version}, and this leakscope reads up to {newest}; update leakscope",
            path.display()
        );
    }
    serde_json::from_value(value).context(damaged)
}

fn has_content(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.len() > 0)
}

/// Refuses a folder that can be neither written nor created. It creates nothing.
pub fn check_writable_folder(folder: &Path) -> Result<()> {
    let exists = |folder: &&Path| folder.as_os_str().is_empty() || folder.symlink_metadata().is_ok();
    let nearest = folder.ancestors().find(exists).unwrap_or(folder);
    if check_writable(&nearest.join(LOCK_FILE)).is_err() {
        fail!(
            "cannot write results into {}; choose a folder that is writable, or that can be created",
            folder.display()
        );
    }
    Ok(())
}

/// Refuses a folder that has one of `files` without the `plan_file` that a run writes before them.
pub fn check_owned(folder: &Path, plan_file: &str, files: &[&str]) -> Result<()> {
    if let Some(name) =
        files.iter().find(|name| has_content(&folder.join(name))).filter(|_| !folder.join(plan_file).exists())
    {
        fail!("{} has a {name} but no {plan_file}; choose another folder", folder.display());
    }
    Ok(())
}

/// The whole lines of a journal. A last line that a kill cut off is not one, but one that an editor left without
/// its line feed is.
pub fn read_lines<T: DeserializeOwned>(path: &Path) -> Result<impl Iterator<Item = Result<(T, usize)>> + use<T>> {
    let name = path.display().to_string();
    let mut reader = path
        .exists()
        .then(|| File::open(path).map(BufReader::new))
        .transpose()
        .context(|| format!("cannot read {name}"))?;
    Ok((1usize..).map_while(move |number| {
        let mut line = Vec::new();
        match reader.as_mut()?.read_until(b'\n', &mut line).context(|| format!("cannot read {name}")) {
            Err(error) => Some(Err(error)),
            Ok(length) => (line.ends_with(b"\n") || serde_json::from_slice::<IgnoredAny>(&line).is_ok()).then(|| {
                let damaged =
                    || format!("line {number} of {name} is damaged; delete it and the lines after it, and run again");
                Ok((serde_json::from_slice(&line).context(damaged)?, length))
            }),
        }
    }))
}

/// Keeps other runs out of `folder` for as long as the returned file is open.
pub fn lock_folder(folder: &Path) -> Result<File> {
    take_lock(&folder.join(LOCK_FILE), folder)
}

fn take_lock(path: &Path, guarded: &Path) -> Result<File> {
    create_folder(path.parent().unwrap_or(path))?;
    let file = File::options().create(true).truncate(false).write(true).open(path);
    let file = file.context(|| format!("cannot write {}", guarded.display()))?;
    // Some clusters' file systems have no locks, which is no reason to refuse.
    if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
        fail!("another run is writing {}; wait for it, or give each run a folder of its own", guarded.display());
    }
    Ok(file)
}

/// Windows cannot read a locked file, replace an open one, or shorten one that was opened for appending.
/// So the lock is on a file beside it, and each change opens it anew.
pub struct Journal {
    _lock: File,
    path: PathBuf,
}

impl Journal {
    /// Locks the file against other runs.
    pub fn lock(path: &Path) -> Result<Self> {
        let beside = path.with_file_name(format!(".{}.lock", path.file_name().unwrap_or_default().display()));
        Ok(Self { _lock: take_lock(&beside, path)?, path: path.to_owned() })
    }

    /// Hands over what is there, and drops a line that was cut off.
    pub fn replay<T: DeserializeOwned>(&mut self, mut each: impl FnMut(T) -> Result<()>) -> Result<()> {
        let mut whole = 0;
        for line in read_lines(&self.path)? {
            let (entry, length) = line?;
            whole += length as u64;
            each(entry)?;
        }
        let end_with_a_whole_line = |mut file: File| {
            file.set_len(whole)?;
            if whole > 0 {
                let mut last = [0];
                file.seek(SeekFrom::End(-1)).and_then(|_| file.read_exact(&mut last))?;
                file.write_all(if last == *b"\n" { b"" } else { b"\n" })?;
            }
            std::io::Result::Ok(())
        };
        let file = File::options().create(true).truncate(false).read(true).write(true).open(&self.path);
        file.and_then(end_with_a_whole_line).context(|| format!("cannot write {}", self.path.display()))
    }

    /// Replaces the whole file in one step. `entries` may read the old one.
    pub fn replace(&self, entries: impl Iterator<Item = Result<impl Serialize>>) -> Result<()> {
        write_pieces_atomically(&self.path, entries.map(|entry| self.line(&entry?)), Readers::AsBefore)
    }

    fn line(&self, entry: &impl Serialize) -> Result<String> {
        Ok(serde_json::to_string(entry).context(|| format!("cannot write {}", self.path.display()))? + "\n")
    }

    pub fn append(&mut self, entry: &impl Serialize) -> Result<()> {
        let unwritable = || format!("cannot write {}; free some disk space, and the run resumes", self.path.display());
        let line = self.line(entry)?;
        let mut file = File::options().create(true).append(true).open(&self.path).context(unwritable)?;
        file.write_all(line.as_bytes()).and_then(|()| file.sync_data()).context(unwritable)
    }
}

/// All of a journal's entries.
pub fn read_entries<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    read_lines(path)?.map(|line| line.map(|(entry, _)| entry)).collect()
}

/// Refuses another entry in a stage whose lines count by their place. If the `next` stage has begun, one was lost.
pub fn check_unfinished(stage: &Path, next: &Path) -> Result<()> {
    if has_content(next) {
        fail!("{} has lost a line; restore it, or start again in another folder", stage.display());
    }
    Ok(())
}

/// A journal whose entries are also in memory.
pub struct Stage<T> {
    journal: Journal,
    pub entries: Vec<T>,
}

impl<T: Serialize + DeserializeOwned> Stage<T> {
    /// Goes on from the saved entries.
    pub fn resume(path: &Path) -> Result<Self> {
        let mut journal = Journal::lock(path)?;
        let mut entries = Vec::new();
        journal.replay(|entry| {
            entries.push(entry);
            Ok(())
        })?;
        Ok(Self { journal, entries })
    }

    pub fn push(&mut self, entry: T) -> Result<()> {
        self.journal.append(&entry)?;
        self.entries.push(entry);
        Ok(())
    }

    /// Replaces the file in one step, after `entries` were changed.
    pub fn rewrite(&self) -> Result<()> {
        self.journal.replace(self.entries.iter().map(Ok))
    }
}
