//! The pages of a TIFF, as opposed to the thumbnails and masks that it may hold beside them.

use super::kind::TiffDecoder;
use crate::error::{Result, blame_panic, fail};
use crate::picture::common::damaged;
use std::io::{Cursor, Read, Seek};
use tiff::decoder::Decoder;
use tiff::tags::Tag;

/// The bits of `NewSubfileType` that mark a smaller copy of another image, and a transparency mask.
const NO_PAGE: u32 = 0b101;
/// Of a file from which some are chosen.
const MAX_PAGES: usize = 10_000;

/// The pages' places among the file's images, from 0. There is at least one.
pub fn page_indices(file: impl Read + Seek) -> Result<Vec<usize>> {
    blame_panic(damaged, || {
        let mut decoder = Decoder::new(file).map_err(damaged)?;
        let mut next = decoder.ifd_pointer();
        let mut seen = std::collections::HashSet::new();
        let mut pages = Vec::new();
        // Only the tags are read, since the crate may not know a thumbnail's kind of pixels.
        while let Some(pointer) = next.filter(|pointer| seen.insert(pointer.0)) {
            let directory = decoder.read_directory(pointer).map_err(damaged)?;
            let kind = decoder.read_directory_tags(&directory).find_tag_unsigned::<u32>(Tag::NewSubfileType);
            if kind.map_err(damaged)?.unwrap_or(0) & NO_PAGE == 0 {
                pages.push(seen.len() - 1);
            }
            if pages.len() > MAX_PAGES {
                fail!("its pages are over the limit of {MAX_PAGES}; save those that you need as a file");
            }
            next = directory.next();
        }
        Ok(if pages.is_empty() { vec![0] } else { pages })
    })
}

/// Counts the pages without decoding any. A file that is no readable TIFF counts as one.
pub fn count_pages(file: impl Read + Seek) -> usize {
    page_indices(file).map_or(1, |pages| pages.len())
}

/// `index` is one of `page_indices`.
pub fn decoder_at(file: &[u8], index: usize) -> Result<TiffDecoder<'_>> {
    let mut decoder = Decoder::new(Cursor::new(file)).map_err(damaged)?;
    decoder.seek_to_image(index).map_err(damaged)?;
    Ok(decoder)
}
