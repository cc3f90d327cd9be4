//! Where a row's image is. It is decoded only when asked for.

use super::table::Cell;
use super::video::Clip;
use crate::error::{Context, Result, fail};
use crate::picture::{PageChoice, Picture, count_in_bytes, count_in_file, format_of, image_files};
use crate::system::{file_digest, path_in_address, without_folders};
use crate::web::{fetch, shown_address};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use blake3::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Enough to tell an image's format by.
const BASE64_START: usize = 24;

#[derive(Clone)]
pub enum Source {
    /// Its name may end in a choice of pages.
    File(PathBuf),
    Embedded {
        name: String,
        bytes: Arc<[u8]>,
    },
    Video(Clip),
    /// A chat request's image on the web. It is fetched only if the user has allowed that.
    Web {
        address: String,
        is_allowed: bool,
    },
    Drawn {
        name: String,
        svg: String,
    },
}

pub fn is_web_address(text: &str) -> bool {
    text.split_once("://").is_some_and(|(scheme, _)| ["http", "https"].contains(&scheme.to_lowercase().as_str()))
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
            Cell::Text(address) if is_web_address(address) => {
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
            Self::Embedded { .. } | Self::Web { .. } | Self::Drawn { .. } => None,
        }
    }

    /// A benchmark's video counts as one.
    pub fn pages(&self) -> usize {
        match self {
            Self::File(path) => count_in_file(path),
            Self::Embedded { bytes, .. } => count_in_bytes(bytes),
            Self::Video(_) | Self::Web { .. } | Self::Drawn { .. } => 1,
        }
    }

    pub fn pictures(&self) -> Result<Vec<Picture>> {
        match self {
            Self::File(path) => Picture::open_pages(path),
            Self::Embedded { name, bytes } => Picture::pages_from_bytes(name, None, bytes.to_vec()),
            Self::Video(clip) => clip.frames(),
            Self::Web { address, is_allowed: false } => fail!(
                "its image {} is on the web, and is fetched only if you say so; give --fetch-images",
                shown_address(address)
            ),
            Self::Web { address, .. } => {
                let shown = shown_address(address);
                Ok(vec![Picture::from_bytes(shown.rsplit('/').next().unwrap_or(&shown), fetch(address)?)?])
            }
            Self::Drawn { name, svg } => Ok(vec![Picture::drawn(name, svg)?]),
        }
    }

    /// The hash of its content.
    pub fn digest(&self) -> Hash {
        match self {
            Self::File(path) => match PageChoice::split(path) {
                (file, choice) if choice.is_whole() => digest_of_file(&file),
                (file, _) => {
                    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
                    Hasher::new().update(digest_of_file(&file).as_bytes()).update(name).finalize()
                }
            },
            Self::Web { address: text, .. } | Self::Drawn { svg: text, .. } => blake3::hash(text.as_bytes()),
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
