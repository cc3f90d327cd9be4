//! A figure as pixels, which say how large they are on paper.

use super::page::Width;
use crate::error::{Context, Result, fail};
use resvg::{tiny_skia, usvg};

const PIXELS_PER_INCH: f32 = 600.0;
const INCHES_PER_METRE: f32 = 39.370_08;
const MAX_PIXELS: f32 = 250e6;
const SOFTWARE: &str = "leakscope";

pub fn encode(tree: &usvg::Tree, width: Width) -> Result<Vec<u8>> {
    let across = (width.inches() * PIXELS_PER_INCH).round();
    let scale = across / tree.size().width();
    let down = (tree.size().height() * scale).floor();
    let pixmap = (across * down <= MAX_PIXELS).then(|| tiny_skia::Pixmap::new(across as u32, down as u32));
    let Some(mut pixmap) = pixmap.flatten() else {
        fail!("the figure is too tall for a PNG; leave out a panel, or write it as PDF or SVG");
    };
    pixmap.fill(tiny_skia::Color::WHITE);
    resvg::render(tree, tiny_skia::Transform::from_scale(scale, scale), &mut pixmap.as_mut());
    let levels: Vec<u8> = pixmap.pixels().iter().flat_map(|pixel| [pixel.red(), pixel.green(), pixel.blue()]).collect();
    let mut file = Vec::new();
    let mut encoder = ::png::Encoder::new(&mut file, pixmap.width(), pixmap.height());
    encoder.set_color(::png::ColorType::Rgb);
    let per_metre = (PIXELS_PER_INCH * INCHES_PER_METRE).round() as u32;
    encoder.set_pixel_dims(Some(::png::PixelDimensions { xppu: per_metre, yppu: per_metre, unit: ::png::Unit::Meter }));
    let written = encoder.add_text_chunk("Software".into(), SOFTWARE.into()).and_then(|()| {
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&levels)?;
        writer.finish()
    });
    written.context(|| "cannot encode the figure").map(|()| file)
}
