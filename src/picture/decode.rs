//! From a file's bytes to upright RGB, with the pixels that Pillow gives.

use super::common::{MAX_PIXELS, check_size, damaged, light_through};
use crate::error::{Result, catch_panic, fail};
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, RgbImage};
use libjpeg_turbo_rs::{ColorSpace, PixelFormat};

const FORMATS: &str = "PNG, JPEG, WebP, GIF, BMP or TIFF";

pub fn decode(file: &[u8]) -> Result<RgbImage> {
    use ImageFormat::*;
    if file.is_empty() {
        fail!("the file is empty; copy or download it again");
    }
    if file.get(4..8) == Some(b"ftyp") {
        fail!("HEIC, AVIF and video files are not supported; convert it to {FORMATS}");
    }
    let (mut image, orientation) = catch_panic(|| match image::guess_format(file) {
        Ok(Jpeg) => decode_jpeg(file),
        Ok(Tiff) => super::rare_tiff::decode(file)?.map_or_else(|| decode_other(file, Tiff), Ok),
        Ok(format @ (Png | WebP | Gif | Bmp)) => decode_other(file, format),
        _ => fail!("it is not an image in a supported format; use {FORMATS}"),
    })?;
    image.apply_orientation(orientation);
    Ok(onto_white(image))
}

fn decode_other(file: &[u8], format: ImageFormat) -> Result<(DynamicImage, Orientation)> {
    let mut reader = ImageReader::with_format(std::io::Cursor::new(file), format);
    let mut limits = image::Limits::default();
    limits.max_alloc = Some(MAX_PIXELS * 16);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    check_size(width, height)?;
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    Ok((DynamicImage::from_decoder(decoder).map_err(damaged)?, orientation))
}

/// Pillow decodes with libjpeg-turbo. Other decoders upsample colour differently, which moves logits.
fn decode_jpeg(file: &[u8]) -> Result<(DynamicImage, Orientation)> {
    let mut decoder = libjpeg_turbo_rs::Decoder::new(file).map_err(damaged)?;
    let width = decoder.output_width() as u32;
    let height = decoder.output_height() as u32;
    check_size(width, height)?;
    if is_cut_off(file) {
        return Err(damaged("it ends before its last row"));
    }
    let inks = matches!(decoder.jpeg_color_space(), ColorSpace::Cmyk | ColorSpace::Ycck);
    decoder.set_output_format(if inks { PixelFormat::Cmyk } else { PixelFormat::Rgb });
    let orientation = decoder.exif_orientation().and_then(Orientation::from_exif);
    let mut data = decoder.decode_image().map_err(damaged)?.data;
    if inks {
        // JPEG stores inks inverted.
        data = data.chunks_exact(4).flat_map(|p| [0, 1, 2].map(|c| light_through(p[c], p[3]))).collect();
    }
    let image = RgbImage::from_raw(width, height, data).ok_or_else(|| damaged("its size is wrong"))?;
    Ok((image.into(), orientation.unwrap_or(Orientation::NoTransforms)))
}

/// libjpeg fills missing rows with grey, so look for the end marker, stepping over segments such as thumbnails.
fn is_cut_off(jpeg: &[u8]) -> bool {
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
    if !image.color().has_alpha() {
        return image.into_rgb8();
    }
    let image = image.into_rgba8();
    RgbImage::from_fn(image.width(), image.height(), |x, y| {
        let [red, green, blue, alpha] = image.get_pixel(x, y).0.map(u32::from);
        image::Rgb([red, green, blue].map(|value| ((value * alpha + 255 * (255 - alpha) + 127) / 255) as u8))
    })
}
