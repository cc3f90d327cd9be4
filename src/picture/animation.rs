//! The frames of an animated GIF, PNG or WebP.

use super::common::{MAX_PICTURES, MAX_PIXELS, check_size, damaged};
use super::decode::{format_of, onto_white, orientation_of, upright};
use crate::error::{Result, blame_panic, fail};
use image::codecs::{gif::GifDecoder, png::PngDecoder, webp::WebPDecoder};
use image::{AnimationDecoder, ImageDecoder, ImageFormat, RgbImage};
use std::io::Cursor;

/// `None` for a still image.
pub fn decode_frames(file: &[u8]) -> Result<Option<Vec<RgbImage>>> {
    let frames = blame_panic(damaged, || {
        let reader = Cursor::new(file);
        match format_of(file) {
            Some(ImageFormat::Gif) => read_frames(file, GifDecoder::new(reader).map_err(damaged)?, Ok),
            Some(ImageFormat::Png) => match PngDecoder::new(reader) {
                Ok(png) if png.is_apng().unwrap_or(false) => read_frames(file, png, |png| png.apng().map_err(damaged)),
                _ => Ok(Vec::new()),
            },
            Some(ImageFormat::WebP) => match WebPDecoder::new(reader) {
                Ok(webp) if webp.has_animation() => read_frames(file, webp, Ok),
                _ => Ok(Vec::new()),
            },
            _ => Ok(Vec::new()),
        }
    })?;
    Ok((frames.len() > 1).then_some(frames))
}

fn read_frames<'a, D: ImageDecoder, A: AnimationDecoder<'a>>(
    file: &[u8],
    mut decoder: D,
    animation: impl FnOnce(D) -> Result<A>,
) -> Result<Vec<RgbImage>> {
    let (width, height) = decoder.dimensions();
    check_size(width, height)?;
    let orientation = orientation_of(file, &mut decoder);
    let most_frames = MAX_PICTURES.min((MAX_PIXELS / (u64::from(width) * u64::from(height))) as usize);
    let mut frames = Vec::new();
    for frame in animation(decoder)?.into_frames() {
        if frames.len() == most_frames {
            fail!(
                "its frames are over the limit of {MAX_PICTURES} images or 200 megapixels in all; save those that you \
                 need as files"
            );
        }
        frames.push(upright(onto_white(frame.map_err(damaged)?.into_buffer().into()), orientation));
    }
    Ok(frames)
}
