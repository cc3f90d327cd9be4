//! Writes the files that a user asks for, and replaces one only if it is provably ours and unchanged.

use crate::error::{Context, Result, misuse};
use crate::receipts::Receipts;
use crate::system::{check_writable, file_digest, link_target, unwritable, write_atomically};
use blake3::Hash;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Replace {
    /// Only what leakscope wrote, if it is unchanged and not read-only.
    #[default]
    OnlyOurs,
    /// Any file but an input, on `--force` or a dialog's yes.
    Anything,
}

impl Replace {
    pub fn forced_if(is_forced: bool) -> Self {
        if is_forced { Self::Anything } else { Self::OnlyOurs }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Outputs {
    pub receipts: Receipts,
    replace: Replace,
    inputs: Vec<PathBuf>,
}

/// A path that is the same for every name of one file, whether or not it exists.
fn real_place(path: &Path) -> Option<PathBuf> {
    let target = std::path::absolute(link_target(path)).ok()?;
    Some(target.parent()?.canonicalize().ok()?.join(target.file_name()?))
}

/// Refuses two of a command's outputs that are one file.
pub fn check_distinct(paths: &[impl AsRef<Path>]) -> Result<()> {
    let places: Vec<_> = paths.iter().map(|path| real_place(path.as_ref())).collect();
    match (0..places.len()).find(|&index| places[..index].contains(&places[index])) {
        Some(index) => misuse!("{} is given for two outputs; name each its own file", paths[index].as_ref().display()),
        None => Ok(()),
    }
}

impl Outputs {
    pub fn new(receipts: Receipts, replace: Replace) -> Self {
        Self { receipts, replace, inputs: Vec::new() }
    }

    pub fn with_receipts(&self, receipts: Receipts) -> Self {
        Self { receipts, ..self.clone() }
    }

    /// Outputs that never replace one of `inputs`, under any name.
    pub fn sparing(&self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let mut sparing = self.clone();
        sparing.inputs.extend(inputs.into_iter().filter_map(|input| input.as_ref().canonicalize().ok()));
        sparing
    }

    /// Checks all of a command's files, before its work.
    pub fn check_all(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
        let paths = Vec::from_iter(paths);
        paths.iter().try_for_each(|path| self.check(path.as_ref()))?;
        check_distinct(&paths)
    }

    pub fn check(&self, path: &Path) -> Result<()> {
        self.check_for(path, None)
    }

    /// A file that already has the digest `new` loses nothing by being replaced.
    fn check_for(&self, path: &Path, new: Option<Hash>) -> Result<()> {
        self.check_place(path)?;
        let Ok(existing) = path.metadata() else { return Ok(()) };
        let refuse = |why: &str| {
            misuse!(
                "{} {why}, so it is left as it is; move it, write elsewhere, or replace it with --force",
                path.display()
            )
        };
        if self.replace == Replace::Anything {
            return Ok(());
        }
        if existing.permissions().readonly() {
            return refuse("is read-only");
        }
        let digest = file_digest(path)
            .context(|| format!("cannot read {} to see whether it may be replaced", path.display()))?;
        if existing.len() > 0 && new != Some(digest) && self.receipts.find(digest).is_none() {
            return refuse("exists, and is not an unchanged file that leakscope wrote");
        }
        Ok(())
    }

    /// What no `--force` can mend.
    pub fn check_place(&self, path: &Path) -> Result<()> {
        let shown = path.display();
        if path.canonicalize().is_ok_and(|target| self.inputs.contains(&target)) {
            misuse!("{shown} is one of the run's inputs, so it is left as it is; write elsewhere");
        }
        let ends_as_a_folder = path.to_string_lossy().ends_with(std::path::is_separator);
        match path.metadata() {
            Ok(existing) if !existing.is_file() => misuse!("{shown} is a folder or a device; name a file"),
            Err(_) if ends_as_a_folder => misuse!("{shown} names a folder; name a file"),
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(unwritable(path, &cause)),
            _ => check_writable(path),
        }
    }

    pub fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.write_with_note(path, bytes, "")
    }

    /// The receipt keeps `note`.
    pub fn write_with_note(&self, path: &Path, bytes: &[u8], note: &str) -> Result<()> {
        let digest = blake3::hash(bytes);
        self.check_for(path, Some(digest))?;
        // The receipt comes first, so that a crash leaves no file without one. If it cannot be kept, as in a read-only
        // home folder, the file is still wanted, and replacing it later takes --force.
        let _ = self.receipts.add(digest, note);
        write_atomically(path, bytes)
    }
}
