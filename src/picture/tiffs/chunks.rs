//! A TIFF's strips or tiles, put together as 8-bit samples. The crate's own assembly panics on tiles in planes.

use super::kind::{Colours, Kind, TiffDecoder};
use super::pages::decoder_at;
use crate::error::Result;
use crate::picture::common::{check_size, damaged, fits_a_byte};
use libjpeg_turbo_rs::{ColorSpace, PixelFormat};
use tiff::decoder::{DecodingResult, Limits};
use tiff::tags::Tag;

/// Rows of samples, each `width` pixels long.
struct Chunk {
    width: usize,
    samples: Vec<u8>,
}

/// Every sample of every pixel, in reading order.
pub fn read_samples(file: &[u8], page: usize, kind: &Kind) -> Result<Vec<u8>> {
    let mut decoder = decoder_at(file, page)?.with_limits(Limits::unlimited());
    let (chunk_width, chunk_height) = decoder.chunk_dimensions();
    check_size(chunk_width, chunk_height.min(kind.height as u32))?;
    let (chunk_width, chunk_height) = (chunk_width as usize, chunk_height as usize);
    let across = kind.width.div_ceil(chunk_width);
    let in_plane = across * kind.height.div_ceil(chunk_height);
    let together = kind.samples_in_chunk;
    let mut samples = vec![0; kind.width * kind.height * kind.samples];
    let chunks = in_plane * (kind.samples / together);
    let is_shallow = |index| match decoder.read_chunk(index as u32) {
        Ok(DecodingResult::U16(levels)) => levels.into_iter().all(fits_a_byte),
        _ => false,
    };
    let is_shallow = kind.colours == Colours::Grey && kind.bits == 16 && (0..chunks).all(is_shallow);
    for index in 0..chunks {
        let chunk = if kind.is_jpeg {
            jpeg_chunk(file, kind, index, &mut decoder)?
        } else {
            chunk(kind, index, is_shallow, &mut decoder)?
        };
        let plane = index / in_plane;
        let left = index % in_plane % across * chunk_width;
        let top = index % in_plane / across * chunk_height;
        let width = chunk_width.min(kind.width - left);
        let height = chunk_height.min(kind.height - top);
        if chunk.width < width || chunk.samples.len() < chunk.width * height * together {
            return Err(damaged("one of its parts is too small"));
        }
        for (y, row) in (top..top + height).zip(chunk.samples.chunks_exact(chunk.width * together)) {
            let pixels = samples[(y * kind.width + left) * kind.samples..].chunks_exact_mut(kind.samples);
            for (pixel, stored) in pixels.take(width).zip(row.chunks_exact(together)) {
                pixel[plane..][..together].copy_from_slice(stored);
            }
        }
    }
    if kind.bits > 16 && kind.colours == Colours::Grey && samples.iter().all(|&level| level <= 1) {
        return Err(without_a_range());
    }
    Ok(samples)
}

fn without_a_range() -> crate::error::Error {
    damaged("its samples are signed, fractional or over 16 bits, and their range is not 0 to 255")
}

/// Signed, fractional or wide samples have no agreed range. Pillow clips them to a byte, which is right if they fit.
fn within_a_byte<T: Into<f64>>(values: Vec<T>) -> Result<Vec<u8>> {
    let level = |value: f64| (0.0..256.0).contains(&value).then_some(value as u8);
    values.into_iter().map(|value| level(value.into())).collect::<Option<_>>().ok_or_else(without_a_range)
}

/// Samples of 1, 2 or 4 bits. Each row starts a new byte.
fn unpacked(bytes: &[u8], row_length: usize, kind: &Kind) -> Vec<u8> {
    let bits = kind.bits;
    let highest = (1 << bits) - 1;
    let scale = if kind.colours == Colours::Palette { 1 } else { u8::MAX / highest };
    let sample = |row: &[u8], at: usize| (row[at * bits / 8] >> (8 - bits - at * bits % 8) & highest) * scale;
    let rows = bytes.chunks_exact((row_length * bits).div_ceil(8));
    rows.flat_map(|row| (0..row_length).map(move |at| sample(row, at))).collect()
}

/// `is_shallow` says that the whole image fits a byte.
fn chunk(kind: &Kind, index: usize, is_shallow: bool, decoder: &mut TiffDecoder) -> Result<Chunk> {
    let stored = decoder.read_chunk(index as u32).map_err(damaged)?;
    let width = decoder.chunk_data_dimensions(index as u32).0 as usize;
    let samples = match (stored, kind.colours) {
        (DecodingResult::U8(bytes), _) if kind.bits == 8 => bytes,
        (DecodingResult::U8(bytes), _) if [1, 2, 4].contains(&kind.bits) => {
            unpacked(&bytes, width * kind.samples_in_chunk, kind)
        }
        (DecodingResult::U16(words), Colours::Grey) if is_shallow => within_a_byte(words)?,
        (DecodingResult::U16(words), Colours::Grey) => {
            words.into_iter().map(|word| ((u32::from(word) + 128) / 257) as u8).collect()
        }
        (DecodingResult::U16(words), Colours::Rgb | Colours::Cmyk) => {
            words.into_iter().map(|word| (word >> 8) as u8).collect()
        }
        (DecodingResult::F32(shares), Colours::Rgb) => {
            shares.into_iter().map(|share| (share * 255.0).round() as u8).collect()
        }
        (DecodingResult::I8(values), Colours::Grey) => within_a_byte(values)?,
        (DecodingResult::I16(values), Colours::Grey) => within_a_byte(values)?,
        (DecodingResult::I32(values), Colours::Grey) => within_a_byte(values)?,
        (DecodingResult::U32(values), Colours::Grey) => within_a_byte(values)?,
        (DecodingResult::F32(values), Colours::Grey) => within_a_byte(values)?,
        _ => return Err(damaged(format!("its samples have {} bits", kind.bits))),
    };
    Ok(Chunk { width, samples })
}

/// Decodes a chunk with libjpeg-turbo, as in Pillow. YCbCr comes out as RGB.
fn jpeg_chunk(file: &[u8], kind: &Kind, index: usize, tags: &mut TiffDecoder) -> Result<Chunk> {
    let stored = kind.chunks.get(index).and_then(|range| file.get(range.clone()));
    let stored = stored.ok_or_else(|| damaged("it ends before its last row"))?;
    let tables = tags.get_tag_u8_vec(Tag::JPEGTables).unwrap_or_default();
    // The shared tables without their end marker, and the chunk without its start marker.
    let jpeg = match (tables.split_last_chunk::<2>(), stored.get(2..)) {
        (Some((tables, _)), Some(scan)) => [tables, scan].concat(),
        _ => stored.to_vec(),
    };
    let mut decoder = libjpeg_turbo_rs::Decoder::new(&jpeg).map_err(damaged)?;
    let width = decoder.output_width();
    check_size(width as u32, decoder.output_height() as u32)?;
    decoder.set_output_format(match (kind.samples_in_chunk, kind.colours) {
        (1, Colours::Grey | Colours::Rgb | Colours::Cmyk) => PixelFormat::Grayscale,
        (3, _) => PixelFormat::Rgb,
        (4, _) => PixelFormat::Cmyk,
        _ => return Err(damaged("its JPEG has an unusual number of colours")),
    });
    // The tags say what the colours are, whatever the JPEG suggests.
    if kind.colours != Colours::YCbCr && decoder.jpeg_color_space() == ColorSpace::YCbCr {
        decoder.set_output_colorspace(ColorSpace::YCbCr);
    }
    Ok(Chunk { width, samples: decoder.decode_image().map_err(damaged)?.data })
}
