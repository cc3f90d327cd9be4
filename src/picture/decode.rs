//! From a file's bytes to upright RGB, with the pixels that Pillow gives.

use super::common::{MAX_PIXELS, check_size, damaged, fits_a_byte, light_through, on_white};
use super::orientation;
use crate::error::{Result, blame_panic, fail};
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, RgbImage};
use libjpeg_turbo_rs::{ColorSpace, MarkerCopyMode, PixelFormat, TransformOptions, transform_jpeg_with_options};
use std::io::Cursor;

const FORMATS: &str = "PNG, JPEG, WebP, GIF, BMP, TIFF or PDF";

/// `None` for a format that leakscope does not read.
pub fn format_of(file: &[u8]) -> Option<ImageFormat> {
    use ImageFormat::*;
    let is_big_tiff = file.starts_with(b"II+\0") || file.starts_with(b"MM\0+");
    let format = if is_big_tiff { Tiff } else { image::guess_format(file).ok()? };
    [Png, Jpeg, WebP, Gif, Bmp, Tiff].contains(&format).then_some(format)
}

/// Which of the images in `file` are its pages, from 0. Only a TIFF has more than one.
pub fn page_indices(file: &[u8]) -> Result<Vec<usize>> {
    if format_of(file) == Some(ImageFormat::Tiff) { super::tiffs::page_indices(Cursor::new(file)) } else { Ok(vec![0]) }
}

/// `index` is one of `page_indices`.
pub fn decode_page(file: &[u8], index: usize) -> Result<RgbImage> {
    if file.is_empty() {
        fail!("the file is empty; copy or download it again");
    }
    if file.get(4..8) == Some(b"ftyp") {
        fail!("HEIC and AVIF are not supported; convert it to {FORMATS}. A video's name must end in .mp4 or the like");
    }
    let (image, orientation) = blame_panic(damaged, || match format_of(file) {
        Some(ImageFormat::Jpeg) => decode_jpeg(file),
        Some(ImageFormat::Tiff) => super::tiffs::decode(file, index),
        Some(format) => decode_other(file, format),
        None => fail!("it is not an image in a supported format; use {FORMATS}"),
    })?;
    Ok(upright(image, orientation))
}

pub fn upright(image: RgbImage, orientation: Orientation) -> RgbImage {
    let mut image = DynamicImage::from(image);
    image.apply_orientation(orientation);
    image.into_rgb8()
}

fn decode_other(file: &[u8], format: ImageFormat) -> Result<(RgbImage, Orientation)> {
    let mut reader = ImageReader::with_format(Cursor::new(file), format);
    let mut limits = image::Limits::default();
    limits.max_alloc = Some(MAX_PIXELS * 16);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    check_size(width, height)?;
    let orientation = orientation_of(file, &mut decoder);
    Ok((onto_white(DynamicImage::from_decoder(decoder).map_err(damaged)?), orientation))
}

pub fn orientation_of(file: &[u8], decoder: &mut impl ImageDecoder) -> Orientation {
    match format_of(file) {
        Some(ImageFormat::Png) => orientation::of_png(file),
        _ => orientation::of_metadata(
            decoder.exif_metadata().unwrap_or_default().as_deref(),
            decoder.xmp_metadata().unwrap_or_default().as_deref(),
        ),
    }
}

/// Pillow decodes with libjpeg-turbo. Other decoders upsample colour differently, which moves logits.
fn decode_jpeg(file: &[u8]) -> Result<(RgbImage, Orientation)> {
    let mut decoder = libjpeg_turbo_rs::Decoder::new(file).map_err(damaged)?;
    let width = decoder.output_width() as u32;
    let height = decoder.output_height() as u32;
    check_size(width, height)?;
    if decoder.has_multiple_scans() && lacks_an_end(file) {
        return Err(damaged("it ends before its last scan"));
    }
    let inks = matches!(decoder.jpeg_color_space(), ColorSpace::Cmyk | ColorSpace::Ycck);
    decoder.set_output_format(if inks { PixelFormat::Cmyk } else { PixelFormat::Rgb });
    let orientation = orientation::of_metadata(decoder.exif_data(), decoder.xmp_data());
    let mut data = decoder.decode_image().map_err(damaged)?.data;
    if inks {
        // JPEG stores inks inverted.
        data = data.chunks_exact(4).flat_map(|p| [0, 1, 2].map(|c| light_through(p[c], p[3]))).collect();
    }
    let image = RgbImage::from_raw(width, height, data).ok_or_else(|| damaged("its size is wrong"))?;
    Ok((image, orientation))
}

/// The same coefficients, written anew without any of the file's markers. `None` if `file` is no sound JPEG.
pub fn jpeg_without_markers(file: &[u8]) -> Option<Vec<u8>> {
    let options = TransformOptions { copy_markers: MarkerCopyMode::None, ..TransformOptions::default() };
    let rewrite = || blame_panic(damaged, || transform_jpeg_with_options(file, &options).map_err(damaged)).ok();
    (format_of(file) == Some(ImageFormat::Jpeg)).then(rewrite).flatten()
}

/// The decoder notices missing rows, but not missing scans. This steps over segments such as thumbnails.
fn lacks_an_end(jpeg: &[u8]) -> bool {
    let mut at = 2;
    while let Some(rest) = jpeg.get(at..) {
        at += match *rest {
            [0xFF, 0xD9, ..] => return false,
            [0xFF, 0xC0..=0xCF | 0xDA..=0xFE, high, low, ..] => 2 + usize::from(u16::from_be_bytes([high, low])),
            _ => 1,
        };
    }
    true
}

pub fn onto_white(image: DynamicImage) -> RgbImage {
    if let Some(grey) = image.as_luma16().filter(|grey| grey.iter().all(|&level| fits_a_byte(level))) {
        return RgbImage::from_fn(grey.width(), grey.height(), |x, y| image::Rgb([grey.get_pixel(x, y)[0] as u8; 3]));
    }
    let colour = image.color();
    let is_deep_colour = colour.channel_count() > 1 && colour.bytes_per_pixel() == 2 * colour.channel_count();
    if !colour.has_alpha() && !is_deep_colour {
        return image.into_rgb8();
    }
    let (width, height) = (image.width(), image.height());
    let samples = match is_deep_colour {
        // Pillow keeps the high byte, where `image` would round.
        true => image.into_rgba16().iter().map(|sample| (sample >> 8) as u8).collect(),
        false => image.into_rgba8().into_raw(),
    };
    RgbImage::from_fn(width, height, |x, y| {
        let pixel = &samples[4 * (y as usize * width as usize + x as usize)..];
        image::Rgb(on_white([pixel[0], pixel[1], pixel[2]], pixel[3]))
    })
}
