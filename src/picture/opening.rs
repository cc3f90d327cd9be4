//! From a file to its images: one, or its pages or frames.

use super::animation::decode_frames;
use super::decode::{decode_page, page_indices};
use super::decoded::{Page, Picture, encode_png};
use super::page_choice::PageChoice;
use super::pdf::{Document, is_pdf};
use super::tiffs::count_pages;
use super::video::{Video, is_video};
use crate::error::{Context, Result, fail};
use crate::system::{extension, read_file};
use image::RgbImage;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

const MAX_FILE_BYTES: u64 = 2_000_000_000;

/// A file, and which of its pages or frames are meant.
struct Opening<'a> {
    name: &'a str,
    path: Option<PathBuf>,
    choice: PageChoice,
}

impl Opening<'_> {
    fn decode(&self, file: Vec<u8>) -> Result<Vec<Picture>> {
        if is_pdf(&file) {
            let document = Document::open(file)?;
            return self.numbered("page", document.page_count(), |page| document.draw(page));
        }
        if let Some(frames) = decode_frames(&file)? {
            return self.numbered("frame", frames.len(), |frame| Ok(frames[frame].clone()));
        }
        let pages = page_indices(&file)?;
        if let ([only], true) = (&pages[..], self.choice.is_whole()) {
            let pixels = decode_page(&file, *only)?;
            let file = if *only == 0 { file } else { encode_png(&pixels)? };
            return Ok(vec![Picture::new(self.name.into(), self.path.clone(), file, pixels)]);
        }
        self.numbered("page", pages.len(), |page| decode_page(&file, pages[page]))
    }

    fn numbered(&self, noun: &str, of: usize, draw: impl Fn(usize) -> Result<RgbImage>) -> Result<Vec<Picture>> {
        let page = |index: usize| {
            let number = index + 1;
            let pixels = draw(index).context(|| format!("{noun} {number}"))?;
            let picture = Picture::new(String::new(), None, encode_png(&pixels)?, pixels);
            let name = format!("{}, {noun} {number}", self.name);
            Ok(match self.choice.is_whole() {
                true => picture.relabelled(name, self.path.clone(), Some(Page { number, of })),
                false => picture.relabelled(name, self.path_of(number), None),
            })
        };
        self.choice.pages(of)?.into_iter().map(page).collect()
    }

    fn frames(&self, video: Video) -> Result<Vec<Picture>> {
        let times = self.choice.times(video.duration()?)?;
        // A frame's path names its time, so that time must be the one that was read.
        let times: Vec<f64> = times.into_iter().map(|time| (time * 1000.0).floor() / 1000.0).collect();
        let frame = |time: f64| {
            let name = format!("{} at {time:.2} s", self.name);
            Ok(Picture::from_bytes(&name, video.frame_at(time)?)?.relabelled(name, self.path_of(time), None))
        };
        times.into_iter().map(frame).collect()
    }

    fn path_of(&self, choice: impl std::fmt::Display) -> Option<PathBuf> {
        Some(PageChoice::path_of(self.path.as_ref()?, choice))
    }
}

impl Picture {
    /// The pages or frames that `path` stands for, or the one image of any other file.
    pub fn open_pages(path: &Path) -> Result<Vec<Self>> {
        let (path, choice) = PageChoice::split(path);
        let unreadable = || format!("cannot read {}", path.display());
        let size = path.metadata().context(unreadable)?.len();
        let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
        let opening = Opening { name: &name, path: std::path::absolute(&path).ok(), choice };
        if is_video(&path) {
            return opening.frames(Video(&path)).context(unreadable);
        }
        if size > MAX_FILE_BYTES {
            fail!("{} is over the limit of 2 GB for an image file; scale it down first", path.display());
        }
        opening.decode(read_file(&path)?).context(unreadable)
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

    /// `name` may end in a choice of pages, as a path may.
    pub fn pages_from_bytes(name: &str, path: Option<PathBuf>, file: Vec<u8>) -> Result<Vec<Self>> {
        let (name, choice) = PageChoice::after_name(name);
        let unreadable = || format!("cannot read {name}");
        let opening = Opening { name, path, choice };
        if !is_video(Path::new(name)) {
            return opening.decode(file).context(unreadable);
        }
        // ffmpeg must seek in it.
        let mut copy = tempfile::NamedTempFile::new().context(unreadable)?;
        copy.write_all(&file).context(unreadable)?;
        opening.frames(Video(copy.path())).context(unreadable)
    }
}

/// How many images `open_pages` gives, without decoding any. Only a file that is named as a TIFF or a PDF is opened,
/// and one that cannot be read counts as one.
pub fn count_in_file(path: &Path) -> usize {
    let (path, choice) = PageChoice::split(path);
    match extension(&path).as_str() {
        _ if is_video(&path) => choice.frame_count(),
        _ if !choice.is_whole() => choice.pages(usize::MAX).map_or(1, |pages| pages.len()),
        "pdf" => read_file(&path).map_or(1, |file| count_in_bytes(&file)),
        "tif" | "tiff" => std::fs::File::open(path).map_or(1, count_pages),
        _ => 1,
    }
}

pub fn count_in_bytes(file: &[u8]) -> usize {
    match is_pdf(file) {
        true => Document::open(file.to_vec()).map_or(1, |document| document.page_count()),
        false => count_pages(Cursor::new(file)),
    }
}
