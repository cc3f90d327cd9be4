//! The zip archives that hold runs and workspaces.

use super::manifest::{StoredImage, damaged};
use crate::error::{Context, Result, fail};
use crate::picture::Picture;
use std::io::{Cursor, Read, Seek, Write};
use std::path::PathBuf;

pub const MAX_BYTES: u64 = 2_000_000_000;

fn image_entry(index: usize) -> String {
    format!("images/{}", index + 1)
}

pub fn listed(pictures: &[Picture]) -> Vec<StoredImage> {
    let image = |picture: &Picture| StoredImage {
        name: picture.name.clone(),
        path: picture.path.as_ref().and_then(|path| Some(path.to_str()?.to_owned())),
        page: picture.page,
    };
    pictures.iter().map(image).collect()
}

/// `entries`, and then the files of the pictures.
pub fn pack<'a>(entries: &[(&str, &'a [u8])], image_files: impl Iterator<Item = &'a [u8]>) -> Result<Vec<u8>> {
    let images = image_files.enumerate().map(|(index, file)| (image_entry(index), file));
    let entries: Vec<_> = entries.iter().map(|&(name, bytes)| (name.to_owned(), bytes)).chain(images).collect();
    if entries.iter().map(|(name, bytes)| (bytes.len() + 2 * name.len() + 200) as u64).sum::<u64>() > MAX_BYTES {
        fail!("it would be over the limit of 2 GB for a run file; use smaller images");
    }
    let write = || -> zip::result::ZipResult<Vec<u8>> {
        let options = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, bytes) in entries {
            archive.start_file(name, options)?;
            archive.write_all(bytes)?;
        }
        Ok(archive.finish()?.into_inner())
    };
    write().context(|| "cannot write the archive")
}

pub struct Archive<R> {
    zip: zip::ZipArchive<R>,
    bytes_left: u64,
}

impl<R: Read + Seek> Archive<R> {
    pub fn new(file: R) -> Result<Self> {
        Ok(Self { zip: zip::ZipArchive::new(file).map_err(damaged)?, bytes_left: MAX_BYTES })
    }

    pub fn has(&self, name: &str) -> bool {
        self.zip.index_for_name(name).is_some()
    }

    pub fn entry(&mut self, name: &str) -> Result<Vec<u8>> {
        let entry = self.zip.by_name(name).map_err(damaged)?;
        let size = entry.size();
        self.bytes_left =
            self.bytes_left.checked_sub(size).ok_or_else(|| damaged("it unpacks to more than the limit of 2 GB"))?;
        let mut bytes = Vec::new();
        entry.take(size + 1).read_to_end(&mut bytes).map_err(damaged)?;
        Ok(bytes)
    }

    pub fn pictures(&mut self, images: Vec<StoredImage>) -> Result<Vec<Picture>> {
        let picture = |(index, image): (usize, StoredImage)| {
            let picture = Picture::from_bytes(&image.name, self.entry(&image_entry(index))?)?;
            Ok(picture.relabelled(image.name, image.path.map(PathBuf::from), image.page))
        };
        images.into_iter().enumerate().map(picture).collect()
    }
}
