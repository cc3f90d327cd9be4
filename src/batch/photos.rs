//! A folder of photos as the input of a long run.

use crate::control::Control;
use crate::error::{Context, Result, fail};
use crate::picture::image_files;
use std::path::{Path, PathBuf};

pub struct Photos {
    /// Absolute, and at least two.
    pub paths: Vec<PathBuf>,
    /// Of their contents. An unreadable file counts as empty, and is named when its turn comes.
    pub hash: String,
}

impl Photos {
    pub fn in_folder(folder: &Path, control: &Control) -> Result<Self> {
        // Without the `\\?\` of Windows, which trainers cannot read.
        let folder = &dunce::canonicalize(folder).context(|| format!("cannot read {}", folder.display()))?;
        let paths = image_files(folder)?;
        if let Some(path) = paths.iter().find(|path| path.to_str().is_none()) {
            fail!("the name of {} is not Unicode, which the results' files cannot hold; rename it", path.display());
        }
        if paths.len() < 2 {
            fail!("{} holds one image, and at least two are needed; add more", folder.display());
        }
        let mut hasher = blake3::Hasher::new();
        for path in &paths {
            control.check()?;
            hasher.update(blake3::hash(&std::fs::read(path).unwrap_or_default()).as_bytes());
        }
        Ok(Self { paths, hash: hasher.finalize().to_hex()[..32].to_owned() })
    }
}
