//! Where a row's image is. It is decoded only when asked for.

use super::table::Cell;
use super::video::Clip;
use crate::error::{Context, Result, fail};
use crate::picture::{Picture, count_pages, format_of, image_files};
use crate::system::{extension, file_digest, path_in_address, without_folders};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use blake3::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Enough to tell an image's format by.
const BASE64_START: usize = 24;

pub enum Source {
    File(PathBuf),
    Embedded { name: String, bytes: Arc<[u8]> },
    Video(Clip),
}

/// The digits, if `text` is an image in base64.
fn base64_of(text: &str) -> Option<&str> {
    if let Some((_, digits)) = text.strip_prefix("data:").and_then(|address| address.split_once(";base64,")) {
        return Some(digits);
    }
    let start = STANDARD_NO_PAD.decode(text.get(..BASE64_START)?).ok()?;
    format_of(&start).and(Some(text)).filter(|text| !text.contains(['|', '.']))
}

impl Source {
    /// A path that is relative to `folder`, base64, or an image struct as `datasets` writes it.
    pub fn of(cell: &Cell, column: &str, folder: &Path) -> Result<Self> {
        if let Some(digits) = cell.text().and_then(base64_of) {
            let bytes = STANDARD_NO_PAD.decode(digits.replace(['\n', ' ', '='], ""));
            let bytes = bytes.context(|| format!("the base64 of its {column} is damaged or cut off"))?;
            return Ok(Self::Embedded { name: "an image in base64".into(), bytes: bytes.into() });
        }
        match cell {
            Cell::Text(path) if folder.join(path).exists() => Ok(Self::File(folder.join(path))),
            Cell::Text(address) if address.starts_with("http://") || address.starts_with("https://") => {
                fail!("its {column} is a web address; download the image, and give its path")
            }
            Cell::Text(path) => match cell.collection() {
                Some(spelt) => Self::of(&spelt, column, folder),
                None if cell.may_be_missing() => fail!("its {column} holds no image"),
                None => Ok(Self::File(folder.join(path_in_address(path).unwrap_or(path).replace('\\', "/")))),
            },
            Cell::Bytes(bytes) => Ok(Self::Embedded { name: without_folders(column).into(), bytes: bytes.clone() }),
            Cell::Struct(_) => {
                Self::of(cell.field("bytes|path|url"), cell.field("path").text().unwrap_or(column), folder)
            }
            Cell::Empty | Cell::List(_) | Cell::Other => fail!("its {column} holds no image"),
        }
    }

    /// One image, or a list of them.
    pub fn all_of(cell: &Cell, column: &str, folder: &Path) -> Result<Vec<Self>> {
        // Base64 may be wrapped over lines.
        let is_one = cell.text().is_some_and(|text| !text.contains('|') && base64_of(text).is_some());
        let items = if is_one { vec![cell.clone()] } else { cell.items() };
        items.iter().map(|item| Self::of(item, column, folder)).collect()
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) | Self::Video(Clip { path, .. }) => Some(path),
            Self::Embedded { .. } => None,
        }
    }

    /// A video counts as one. Files not named as TIFFs are not opened, since a survey reads every row.
    pub fn pages(&self) -> usize {
        match self {
            Self::File(path) if extension(path).starts_with("tif") => std::fs::File::open(path).map_or(1, count_pages),
            Self::Embedded { bytes, .. } => count_pages(std::io::Cursor::new(bytes)),
            Self::File(_) | Self::Video(_) => 1,
        }
    }

    pub fn pictures(&self) -> Result<Vec<Picture>> {
        match self {
            Self::File(path) => Picture::open_pages(path),
            Self::Embedded { name, bytes } => Picture::pages_from_bytes(name, None, bytes.to_vec()),
            Self::Video(clip) => clip.frames(),
        }
    }

    /// The hash of its content.
    pub fn digest(&self) -> Hash {
        match self {
            Self::File(path) => digest_of_file(path),
            Self::Embedded { bytes, .. } => blake3::hash(bytes),
            Self::Video(clip) => {
                let mut hasher = Hasher::new();
                for file in image_files(&clip.path).unwrap_or(vec![clip.path.clone()]) {
                    hasher.update(digest_of_file(&file).as_bytes());
                }
                hasher.finalize()
            }
        }
    }

    /// The digest, except that a video is not read: the split for tuning needs every row's key, several times.
    pub fn key(&self) -> Hash {
        match self {
            Self::Video(clip) => blake3::hash(clip.key().as_bytes()),
            _ => self.digest(),
        }
    }
}

/// A file that cannot be read counts by its path.
fn digest_of_file(path: &Path) -> Hash {
    file_digest(path).unwrap_or_else(|_| blake3::hash(path.as_os_str().as_encoded_bytes()))
}
