//! From a TIFF's samples to the colours that Pillow gives.

use super::chunks::read_samples;
use super::header::readable;
use super::kind::{Alpha, Colours, Kind};
use super::pages::decoder_at;
use crate::error::Result;
use crate::picture::common::{damaged, light_through, on_white};
use image::RgbImage;
use image::metadata::Orientation;
use tiff::tags::Tag;

pub fn decode(file: &[u8], index: usize) -> Result<(RgbImage, Orientation)> {
    let mut tags = decoder_at(file, index)?;
    let kind = Kind::of(&mut tags)?;
    let palette = match kind.colours {
        Colours::Palette => tags.get_tag_u16_vec(Tag::ColorMap).map_err(damaged)?,
        _ => Vec::new(),
    };
    let file = readable(file, &kind, &mut tags).ok_or_else(|| damaged("its tags point beyond its end"))?;
    let samples = read_samples(&file, index, &kind)?;
    let pixels = samples.chunks_exact(kind.samples).flat_map(|pixel| colour(pixel, &kind, &palette)).collect();
    let image = RgbImage::from_raw(kind.width as u32, kind.height as u32, pixels);
    Ok((image.ok_or_else(|| damaged("its size is wrong"))?, kind.orientation))
}

fn colour(pixel: &[u8], kind: &Kind, palette: &[u16]) -> [u8; 3] {
    let rgb = match kind.colours {
        Colours::Grey => [pixel[0]; 3],
        Colours::Palette => [0, 1, 2].map(|channel| {
            palette.get(channel * palette.len() / 3 + usize::from(pixel[0])).map_or(0, |level| (level >> 8) as u8)
        }),
        Colours::YCbCr if !kind.is_jpeg => from_luma_and_chroma(pixel),
        Colours::Rgb | Colours::YCbCr => [pixel[0], pixel[1], pixel[2]],
        Colours::Cmyk => [0, 1, 2].map(|ink| light_through(!pixel[ink], !pixel[3])),
    };
    let alpha = pixel.get(kind.colours.count()).copied().unwrap_or(u8::MAX);
    match kind.alpha {
        Alpha::None => rgb,
        Alpha::Straight => on_white(rgb, alpha),
        Alpha::Premultiplied => {
            let divided = |level: u8| (u32::from(level) * 255).checked_div(alpha.into()).unwrap_or(0).min(255) as u8;
            on_white(rgb.map(divided), alpha)
        }
    }
}

/// ITU-R BT.601.
fn from_luma_and_chroma(pixel: &[u8]) -> [u8; 3] {
    let luma = f32::from(pixel[0]);
    let [blue, red] = [pixel[1], pixel[2]].map(|chroma| f32::from(chroma) - 128.0);
    [1.402 * red, -0.344_136 * blue - 0.714_136 * red, 1.772 * blue].map(|shift| (luma + shift).round() as u8)
}
