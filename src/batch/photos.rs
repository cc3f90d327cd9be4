//! A folder of photos as the input of a long run.

use crate::control::Control;
use crate::error::{Context, Result, fail};
use crate::picture::{Picture, image_files};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// The photos as a plan stores them. A photo's place in the list is its number in the journals.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Photos {
    /// Absolute paths, at least two.
    #[serde(rename = "images")]
    pub paths: Vec<PathBuf>,
    /// The hash of each file. An unreadable file counts as empty, and is named when its turn comes.
    #[serde(default)]
    image_hashes: Vec<String>,
    /// The hash of all those hashes. The first releases stored only this.
    images_hash: String,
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
        let mut whole = blake3::Hasher::new();
        let mut image_hashes = Vec::new();
        for path in &paths {
            control.check()?;
            let hash = blake3::hash(&std::fs::read(path).unwrap_or_default());
            whole.update(hash.as_bytes());
            image_hashes.push(hash.to_hex()[..32].to_owned());
        }
        Ok(Self { paths, image_hashes, images_hash: whole.finalize().to_hex()[..32].to_owned() })
    }

    /// The first releases hashed only the whole folder. So a photo of `started` gets the hash of its namesake among
    /// these if that still has the embedding in `used`.
    fn with_hashes_for(
        &self,
        started: &Self,
        used: &[Option<Vec<f32>>],
        mut embed: impl FnMut(&Picture) -> Result<Vec<f32>>,
    ) -> Result<Self> {
        let mut image_hashes = vec![String::new(); started.paths.len()];
        for ((hash, path), stored) in image_hashes.iter_mut().zip(&started.paths).zip(used) {
            if let Some(stored) = stored
                && let Some(new) = self.paths.iter().position(|own| own.file_name() == path.file_name())
                && let Ok(picture) = Picture::reopen(&self.paths[new])
                && are_equal_but_for_rounding(&embed(&picture)?, stored)
            {
                hash.clone_from(&self.image_hashes[new]);
            }
        }
        Ok(Self { image_hashes, ..started.clone() })
    }

    /// These photos in the order of `started`, the list that the run in `out` was begun with. The folder may have moved.
    /// A photo with an embedding in `used` must be unchanged. Any other may be mended, replaced by a new file, or gone.
    pub fn in_places_of(
        &self,
        started: &Self,
        used: &[Option<Vec<f32>>],
        embed: impl FnMut(&Picture) -> Result<Vec<f32>>,
        out: &Path,
    ) -> Result<Self> {
        let started = &match started.image_hashes.len() == started.paths.len() {
            true => started.clone(),
            false if started.images_hash == self.images_hash => return Ok(self.clone()),
            false => self.with_hashes_for(started, used, embed)?,
        };
        let out = out.display();
        let was_used = |old: usize| used.get(old).is_some_and(Option::is_some);
        let name = |path: &PathBuf| path.file_name().map(OsStr::to_owned);
        let mut free: BTreeMap<_, usize> = self.paths.iter().map(name).zip(0..).collect();
        let is_unchanged = |old: usize, new: usize| started.image_hashes[old] == self.image_hashes[new];
        let namesake = |(old, path): (usize, &PathBuf)| {
            free.get(&name(path)).filter(|&&new| is_unchanged(old, new) || !was_used(old))?;
            free.remove(&name(path))
        };
        let mut places: Vec<Option<usize>> = started.paths.iter().enumerate().map(namesake).collect();
        let mut free: Vec<usize> = free.into_values().collect();
        for (old, place) in places.iter_mut().enumerate().filter(|(old, place)| place.is_none() && was_used(*old)) {
            let Some(renamed) = free.iter().position(|&new| is_unchanged(old, new)) else {
                let photo = started.paths[old].display();
                fail!("{photo} has changed or is gone since {out} was started; restore it, or choose another folder");
            };
            *place = Some(free.remove(renamed));
        }
        let mut photos = Self { images_hash: self.images_hash.clone(), ..started.clone() };
        for (old, place) in places.into_iter().enumerate() {
            if let Some(new) = place.or_else(|| free.pop()) {
                photos.paths[old].clone_from(&self.paths[new]);
                photos.image_hashes[old].clone_from(&self.image_hashes[new]);
            }
        }
        if let Some(&added) = free.first() {
            let photo = self.paths[added].display();
            fail!("{photo} was not there when {out} was started; move it away, or choose another folder");
        }
        Ok(photos)
    }
}

/// Processors round an embedding's sums differently.
fn are_equal_but_for_rounding(first: &[f32], second: &[f32]) -> bool {
    let largest = first.iter().fold(0.0, |largest, value| value.abs().max(largest));
    first.len() == second.len() && first.iter().zip(second).all(|(a, b)| (a - b).abs() <= 1e-3 * largest)
}
