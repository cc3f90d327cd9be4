//! A picture that leakscope draws itself. It uses only bundled type, so it is the same on every machine.

use super::decoded::Picture;
use crate::error::{Context, Result, fail};
use image::RgbaImage;
use resvg::{tiny_skia, usvg};
use std::sync::Arc;

impl Picture {
    pub fn drawn(name: &str, svg: &str) -> Result<Self> {
        let mut options = usvg::Options { font_family: "Noto Sans".into(), ..usvg::Options::default() };
        for font in [notosans::REGULAR_TTF, notosans::BOLD_TTF] {
            options.fontdb_mut().load_font_source(usvg::fontdb::Source::Binary(Arc::new(font)));
        }
        let tree = usvg::Tree::from_str(svg, &options).context(|| format!("cannot draw {name}"))?;
        let size = tree.size().to_int_size();
        let pixels = tiny_skia::Pixmap::new(size.width(), size.height()).and_then(|mut pixmap| {
            resvg::render(&tree, tiny_skia::Transform::identity(), &mut pixmap.as_mut());
            RgbaImage::from_raw(size.width(), size.height(), pixmap.take())
        });
        let Some(pixels) = pixels else { fail!("internal error: {name} has no size") };
        Self::from_image(name, pixels.into())
    }
}
