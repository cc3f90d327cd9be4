//! TIFFs that the `image` crate cannot read (palette) or rounds differently from Pillow (CMYK).

use super::common::{check_size, damaged, light_through};
use crate::error::Result;
use image::metadata::Orientation;
use image::{DynamicImage, RgbImage};
use std::io::Cursor;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;

const PALETTE: u16 = 3;
const GREY: u16 = 1;

fn open(file: &[u8]) -> Result<Decoder<Cursor<&[u8]>>> {
    Ok(Decoder::new(Cursor::new(file)).map_err(damaged)?.with_limits(Limits::unlimited()))
}

/// `None` for any other TIFF.
pub fn decode(file: &[u8]) -> Result<Option<(DynamicImage, Orientation)>> {
    let mut decoder = Decoder::new(Cursor::new(file)).map_err(damaged)?;
    let (width, height) = decoder.dimensions().map_err(damaged)?;
    check_size(width, height)?;
    let mut number = |tag| decoder.get_tag_unsigned::<u16>(tag).ok();
    let orientation = number(Tag::Orientation).and_then(|exif| Orientation::from_exif(exif as u8));
    let kind = number(Tag::PhotometricInterpretation);
    let bits = usize::from(number(Tag::BitsPerSample).unwrap_or(1));
    let is_planar = number(Tag::PlanarConfiguration) == Some(2);
    let samples = |file: &[u8]| match open(file)?.read_image().map_err(damaged)? {
        DecodingResult::U8(samples) => Ok(samples),
        _ => Err(damaged("its samples are wider than 8 bits")),
    };
    let pixels = if kind == Some(PALETTE) && [1, 2, 4, 8].contains(&bits) {
        let map = decoder.get_tag_u16_vec(Tag::ColorMap).map_err(damaged)?;
        let indices = samples(&relabel_as_grey(file).ok_or_else(|| damaged("its palette cannot be found"))?)?;
        let colour = |row: &[u8], x: usize| {
            let index = usize::from(row.get(x * bits / 8).unwrap_or(&0) >> (8 - bits - x * bits % 8)) % (1 << bits);
            [0, 1, 2].map(|channel| map.get((channel << bits) + index).map_or(0, |level| (level >> 8) as u8))
        };
        let rows = indices.chunks((width as usize * bits).div_ceil(8));
        rows.flat_map(|row| (0..width as usize).flat_map(move |x| colour(row, x))).collect()
    } else if !is_planar && matches!(decoder.colortype(), Ok(tiff::ColorType::CMYK(8))) {
        samples(file)?.chunks_exact(4).flat_map(|inks| [0, 1, 2].map(|c| light_through(!inks[c], !inks[3]))).collect()
    } else {
        return Ok(None);
    };
    let image = RgbImage::from_raw(width, height, pixels).ok_or_else(|| damaged("its size is wrong"))?;
    Ok(Some((image.into(), orientation.unwrap_or(Orientation::NoTransforms))))
}

/// A copy whose first image claims to be grey, so that the decoder hands over the palette's indices.
fn relabel_as_grey(file: &[u8]) -> Option<Vec<u8>> {
    let is_little = file.starts_with(b"II");
    let short = |value: u16| if is_little { value.to_le_bytes() } else { value.to_be_bytes() };
    let offset = *file.get(4..)?.first_chunk()?;
    let entries = if is_little { u32::from_le_bytes(offset) } else { u32::from_be_bytes(offset) } as usize + 2;
    let tag = short(Tag::PhotometricInterpretation.to_u16());
    let entry =
        file.get(entries..)?.chunks_exact(12).position(|entry| entry[..2] == tag && entry[8..10] == short(PALETTE))?;
    let mut copy = file.to_vec();
    copy[entries + 12 * entry + 8..][..2].copy_from_slice(&short(GREY));
    Some(copy)
}
