//! A decoded image, with the file that it came from.

use super::animation::decode_frames;
use super::common::check_size;
use super::decode::{decode_page, jpeg_without_markers, onto_white, page_indices};
use super::page_choice::PageChoice;
use super::resize::{Filter, resize};
use crate::error::{Context, Result};
use image::RgbImage;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::Arc;

const THUMBNAIL_EDGE: u32 = 320;

/// A decoded image with the file it came from. Cheap to clone; equal when the pixels are.
#[derive(Clone)]
pub struct Picture(Arc<Labelled>);

pub struct Labelled {
    pub name: String,
    /// A page that was chosen from its file has that choice after the file's name.
    pub path: Option<PathBuf>,
    /// Which page it is, if all of its file's several pages were opened.
    pub page: Option<Page>,
    contents: Arc<Contents>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Page {
    /// From 1.
    pub number: usize,
    pub of: usize,
}

pub struct Contents {
    /// The file as it was read, or a page as a PNG. It may hold more than its pixels show.
    pub file: Vec<u8>,
    pub pixels: RgbImage,
    pub thumbnail: RgbImage,
    pub digest: [u8; 32],
}

impl Picture {
    /// The first image in `file`, which is all that a stored run or a frame of a video means by it.
    pub fn from_bytes(name: &str, file: Vec<u8>) -> Result<Self> {
        let pixels = decode_page(&file, 0).context(|| format!("cannot read {name}"))?;
        // A server that gets the file must see the same one image in it.
        let is_alone = page_indices(&file).is_ok_and(|pages| pages == [0]) && matches!(decode_frames(&file), Ok(None));
        Ok(Self::new(name.to_owned(), None, if is_alone { file } else { encode_png(&pixels)? }, pixels))
    }

    /// Pixels that have no file, such as the clipboard's.
    pub fn from_image(name: &str, image: image::DynamicImage) -> Result<Self> {
        check_size(image.width(), image.height()).context(|| format!("cannot use {name}"))?;
        let pixels = onto_white(image);
        Ok(Self::new(name.to_owned(), None, encode_png(&pixels)?, pixels))
    }

    pub(super) fn new(name: String, path: Option<PathBuf>, file: Vec<u8>, pixels: RgbImage) -> Self {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&pixels.width().to_le_bytes()).update(pixels.as_raw());
        let thumbnail = shrink_to_fit(&pixels, THUMBNAIL_EDGE);
        let contents = Arc::new(Contents { file, pixels, thumbnail, digest: hasher.finalize().into() });
        Self(Arc::new(Labelled { name, path, page: None, contents }))
    }

    /// The same picture under another label. It shares the pixels.
    pub fn relabelled(&self, name: String, path: Option<PathBuf>, page: Option<Page>) -> Self {
        Self(Arc::new(Labelled { name, path, page, contents: self.contents.clone() }))
    }

    /// A file with the same pixels and nothing else: no Exif, comment, thumbnail, further frame or hidden colour.
    pub fn bare_file(&self) -> Result<Vec<u8>> {
        // As a PNG a photo would take several times the room. A JPEG that its Exif turns cannot stay one.
        let is_same = |jpeg: &Vec<u8>| decode_page(jpeg, 0).is_ok_and(|pixels| pixels == self.pixels);
        jpeg_without_markers(&self.file).filter(is_same).map_or_else(|| encode_png(&self.pixels), Ok)
    }

    /// The files that `pictures` were read from.
    pub fn paths(pictures: &[Self]) -> impl Iterator<Item = PathBuf> {
        pictures.iter().filter_map(|picture| Some(PageChoice::split(picture.path.as_deref()?).0))
    }

    /// The file, if it is one of that file's pages or frames.
    pub fn paged_file(&self) -> Option<PathBuf> {
        let (file, choice) = PageChoice::after_name(self.path.as_ref()?.to_str()?);
        (self.page.is_some() || !choice.is_whole()).then(|| file.into())
    }

    /// What it holds in memory, however many clones share that.
    pub fn size_bytes(&self) -> usize {
        self.file.len() + self.pixels.len() + self.thumbnail.len()
    }

    /// Tells apart two decodings of one image, which are equal but each take memory.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.contents).addr()
    }
}

impl std::ops::Deref for Picture {
    type Target = Labelled;
    fn deref(&self) -> &Labelled {
        &self.0
    }
}

impl std::ops::Deref for Labelled {
    type Target = Contents;
    fn deref(&self) -> &Contents {
        &self.contents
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
