//! A decoded image, with the file that it came from.

use super::common::check_size;
use super::decode::{decode, onto_white};
use super::resize::{Filter, resize};
use crate::error::{Context, Result, fail};
use crate::system::read_file;
use image::RgbImage;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub const MAX_PICTURES: usize = 64;
const MAX_FILE_BYTES: u64 = 2_000_000_000;
const THUMBNAIL_EDGE: u32 = 320;

/// A decoded image with the file it came from. Cheap to clone; equal when the pixels are.
#[derive(Clone)]
pub struct Picture(Arc<Contents>);

pub struct Contents {
    pub name: String,
    pub path: Option<PathBuf>,
    /// The file as it was read, for run files.
    pub file: Vec<u8>,
    pub pixels: RgbImage,
    pub thumbnail: RgbImage,
    pub digest: [u8; 32],
}

impl Picture {
    pub fn open(path: &Path) -> Result<Self> {
        let shown = path.display().to_string();
        let size = path.metadata().context(|| format!("cannot read {shown}"))?.len();
        if size > MAX_FILE_BYTES {
            fail!("{shown} is over the limit of 2 GB for an image file; scale it down first");
        }
        let file = read_file(path)?;
        let pixels = decode(&file).context(|| format!("cannot read {shown}"))?;
        let name = path.file_name().map_or(shown, |name| name.to_string_lossy().into_owned());
        Ok(Self::new(name, std::path::absolute(path).ok(), file, pixels))
    }

    pub fn from_bytes(name: &str, path: Option<PathBuf>, file: Vec<u8>) -> Result<Self> {
        let pixels = decode(&file).context(|| format!("cannot read {name}"))?;
        Ok(Self::new(name.to_owned(), path, file, pixels))
    }

    /// Pixels that have no file, such as the clipboard's.
    pub fn from_image(name: &str, image: image::DynamicImage) -> Result<Self> {
        check_size(image.width(), image.height()).context(|| format!("cannot use {name}"))?;
        let pixels = onto_white(image);
        Ok(Self::new(name.to_owned(), None, encode_png(&pixels)?, pixels))
    }

    fn new(name: String, path: Option<PathBuf>, file: Vec<u8>, pixels: RgbImage) -> Self {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&pixels.width().to_le_bytes()).update(pixels.as_raw());
        let thumbnail = shrink_to_fit(&pixels, THUMBNAIL_EDGE);
        Self(Arc::new(Contents { name, path, file, pixels, thumbnail, digest: hasher.finalize().into() }))
    }

    /// What it holds in memory, however many clones share that.
    pub fn size_bytes(&self) -> usize {
        self.file.len() + self.pixels.len() + self.thumbnail.len()
    }

    /// Tells apart two decodings of one image, which are equal but each take memory.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

impl std::ops::Deref for Picture {
    type Target = Contents;
    fn deref(&self) -> &Contents {
        &self.0
    }
}

impl PartialEq for Picture {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

impl std::fmt::Debug for Picture {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.name)
    }
}

/// Scales down, never up, until the longest edge is at most `edge`.
pub fn shrink_to_fit(image: &RgbImage, edge: u32) -> RgbImage {
    let scale = (f64::from(edge) / f64::from(image.width().max(image.height()))).min(1.0);
    let scaled = |length: u32| ((f64::from(length) * scale).round() as u32).max(1);
    resize(image, scaled(image.width()), scaled(image.height()), Filter::Bilinear)
}

pub fn encode_png(image: &RgbImage) -> Result<Vec<u8>> {
    let mut file = std::io::Cursor::new(Vec::new());
    image.write_to(&mut file, image::ImageFormat::Png).context(|| "cannot encode a PNG")?;
    Ok(file.into_inner())
}
