//! From a path to the data set that is there.

use super::discover::in_folder;
use super::files::{Dataset, ReadingOptions};
use super::layout::Layout;
use crate::error::{Context, Result};
use std::path::Path;

impl Dataset {
    /// A file, or a folder in which one data set's files are found.
    pub fn open(path: &Path, options: ReadingOptions) -> Result<Self> {
        let path = std::path::absolute(path)
            .and_then(|path| path.metadata().map(|_| path))
            .context(|| format!("cannot read {}", path.display()))?;
        if path.is_dir() {
            in_folder(&path, options)
        } else {
            Ok(Self { layout: Layout::of(&path, options.encoding)?, files: vec![path], options, warnings: Vec::new() })
        }
    }
}
