//! A decoded image, with the file that it came from.

use super::animation::decode_frames;
use super::common::check_size;
use super::decode::{decode_page, jpeg_without_markers, onto_white, page_indices};
use super::resize::{Filter, resize};
use crate::error::{Context, Result, fail};
use crate::system::read_file;
use image::RgbImage;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const MAX_FILE_BYTES: u64 = 2_000_000_000;
const THUMBNAIL_EDGE: u32 = 320;

/// A decoded image with the file it came from. Cheap to clone; equal when the pixels are.
#[derive(Clone)]
pub struct Picture(Arc<Labelled>);

pub struct Labelled {
    pub name: String,
    pub path: Option<PathBuf>,
    /// Which page it is, if its file has several.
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
    /// Each page of a TIFF or frame of an animation, or the one image of any other file.
    pub fn open_pages(path: &Path) -> Result<Vec<Self>> {
        let shown = path.display().to_string();
        let size = path.metadata().context(|| format!("cannot read {shown}"))?.len();
        if size > MAX_FILE_BYTES {
            fail!("{shown} is over the limit of 2 GB for an image file; scale it down first");
        }
        let name = path.file_name().map_or(shown.as_str().into(), |name| name.to_string_lossy());
        Self::decode_pages(&name, std::path::absolute(path).ok(), read_file(path)?)
            .context(|| format!("cannot read {shown}"))
    }

    /// Where only one image has room, a file of several pages is refused.
    pub fn open(path: &Path) -> Result<Self> {
        let mut pages = Self::open_pages(path)?;
        let (shown, count) = (path.display(), pages.len());
        if count != 1 {
            fail!(
                "{shown} has {count} pages or frames, where one image is needed; save the one that is meant as a file"
            );
        }
        Ok(pages.remove(0))
    }

    /// Opens a photo that a long run has accepted. Of several pages, an earlier release accepted the first.
    pub fn reopen(path: &Path) -> Result<Self> {
        Self::open(path).or_else(|refusal| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_small = path.metadata().is_ok_and(|file| file.len() <= MAX_FILE_BYTES);
            is_small.then(|| Self::from_bytes(&name, read_file(path).ok()?).ok()).flatten().ok_or(refusal)
        })
    }

    pub fn pages_from_bytes(name: &str, path: Option<PathBuf>, file: Vec<u8>) -> Result<Vec<Self>> {
        Self::decode_pages(name, path, file).context(|| format!("cannot read {name}"))
    }

    fn decode_pages(name: &str, path: Option<PathBuf>, file: Vec<u8>) -> Result<Vec<Self>> {
        if let Some(frames) = decode_frames(&file)? {
            return Self::numbered(&format!("{name}, frame"), path, frames.into_iter().map(Ok));
        }
        let pages = page_indices(&file)?;
        if let [only] = pages[..] {
            let pixels = decode_page(&file, only)?;
            let file = if only == 0 { file } else { encode_png(&pixels)? };
            return Ok(vec![Self::new(name.into(), path, file, pixels)]);
        }
        let decode = |(place, &index)| decode_page(&file, index).context(|| format!("page {}", place + 1));
        Self::numbered(&format!("{name}, page"), path, pages.iter().enumerate().map(decode))
    }

    fn numbered(
        name: &str,
        path: Option<PathBuf>,
        pages: impl ExactSizeIterator<Item = Result<RgbImage>>,
    ) -> Result<Vec<Self>> {
        let of = pages.len();
        let page = |(pixels, number): (Result<RgbImage>, usize)| {
            let pixels = pixels?;
            let picture = Self::new(String::new(), None, encode_png(&pixels)?, pixels);
            Ok(picture.relabelled(format!("{name} {number}"), path.clone(), Some(Page { number, of })))
        };
        pages.zip(1..).map(page).collect()
    }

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

    fn new(name: String, path: Option<PathBuf>, file: Vec<u8>, pixels: RgbImage) -> Self {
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
    pub fn paths(pictures: &[Self]) -> impl Iterator<Item = &Path> {
        pictures.iter().filter_map(|picture| picture.path.as_deref())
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
