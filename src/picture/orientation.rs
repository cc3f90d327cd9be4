//! Which way up a picture is, from the places where Pillow's `exif_transpose` looks.

use exif::{In, Tag};
use image::metadata::Orientation;
use std::io::Cursor;

/// XMP counts only where Exif has no number for the orientation.
pub fn of_tags(exif_number: Option<u32>, xmp: Option<&[u8]>) -> Orientation {
    let number = exif_number.or_else(|| number_in_xmp(xmp?));
    number.and_then(|number| Orientation::from_exif(number.try_into().ok()?)).unwrap_or(Orientation::NoTransforms)
}

pub fn of_metadata(exif: Option<&[u8]>, xmp: Option<&[u8]>) -> Orientation {
    of_tags(exif.and_then(number_in_exif), xmp)
}

/// A PNG may have its metadata behind its pixels, where the `image` crate does not look.
pub fn of_png(file: &[u8]) -> Orientation {
    let Ok(mut reader) = png::Decoder::new(Cursor::new(file)).read_info() else { return Orientation::NoTransforms };
    // What was read before a damaged end still counts.
    let _ = reader.finish();
    let info = reader.info();
    let text = |keyword: &str| {
        let plain = info.uncompressed_latin1_text.iter().find(|chunk| chunk.keyword == keyword);
        let packed = info.compressed_latin1_text.iter().find(|chunk| chunk.keyword == keyword);
        let unicode = info.utf8_text.iter().find(|chunk| chunk.keyword == keyword);
        let plain = plain.map(|chunk| chunk.text.clone());
        plain.or_else(|| packed?.get_text().ok()).or_else(|| unicode?.get_text().ok())
    };
    let exif = info.exif_metadata.as_deref().map(Vec::from);
    let exif = exif.or_else(|| Some(text("exif")?.chars().map(|letter| letter as u8).collect()));
    let exif = exif.or_else(|| raw_profile(&text("Raw profile type exif")?));
    of_metadata(exif.as_deref(), text("XML:com.adobe.xmp").as_deref().map(str::as_bytes))
}

fn number_in_exif(mut exif: &[u8]) -> Option<u32> {
    while let Some(rest) = exif.strip_prefix(b"Exif\0\0") {
        exif = rest;
    }
    let fields = exif::Reader::new().continue_on_error(true).read_raw(exif.to_vec());
    let fields = fields.or_else(|error| error.distill_partial_result(drop)).ok()?;
    fields.get_field(Tag::Orientation, In::PRIMARY)?.value.get_uint(0)
}

/// XMP's number for the orientation, as an attribute or as an element.
fn number_in_xmp(xmp: &[u8]) -> Option<u32> {
    String::from_utf8_lossy(xmp).split("tiff:Orientation").skip(1).find_map(|rest| {
        let value = rest.strip_prefix("=\"").or(rest.strip_prefix('>'))?;
        value.chars().next()?.to_digit(10)
    })
}

/// ImageMagick's form: an empty line, a name, a length, and lines of hexadecimal digits.
fn raw_profile(text: &str) -> Option<Vec<u8>> {
    let digits: String = text.lines().skip(3).collect();
    (0..digits.len() / 2).map(|at| u8::from_str_radix(digits.get(2 * at..2 * at + 2)?, 16).ok()).collect()
}
