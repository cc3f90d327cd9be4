//! A PDF's pages as pixels.

use crate::error::{Error, Result, blame_panic, fail};
use hayro::hayro_interpret::InterpreterSettings;
use hayro::hayro_syntax::{LoadPdfError, Pdf};
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};
use image::RgbImage;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// 150 pixels to an inch, which has 72 points.
const PIXELS_PER_POINT: f32 = 150.0 / 72.0;
/// A poster is drawn with fewer.
const LONGEST_EDGE: f32 = 4000.0;
const REMEDY: &str = "print it to a new PDF, or save its pages as PNG";

pub fn is_pdf(file: &[u8]) -> bool {
    file.starts_with(b"%PDF-")
}

fn damaged(cause: String) -> Error {
    Error::Failed(format!("the PDF is damaged or cut off ({cause}); {REMEDY}"))
}

pub struct Document(Pdf);

impl Document {
    pub fn open(file: Vec<u8>) -> Result<Self> {
        blame_panic(damaged, || match Pdf::new(file) {
            Ok(pdf) if pdf.pages().is_empty() => Err(damaged("it has no pages".into())),
            Ok(pdf) => Ok(Self(pdf)),
            Err(LoadPdfError::Decryption(_)) => fail!("the PDF needs a password; save a copy without one"),
            Err(_) => Err(damaged("its pages cannot be found".into())),
        })
    }

    pub fn page_count(&self) -> usize {
        self.0.pages().len()
    }

    /// `page` counts from 0. One that would lack a font's text or a photo is refused.
    pub fn draw(&self, page: usize) -> Result<RgbImage> {
        let lacks_a_part = Arc::new(AtomicBool::new(false));
        let flag = lacks_a_part.clone();
        let warning_sink = Arc::new(move |_| flag.store(true, Ordering::Relaxed));
        let pixmap = blame_panic(damaged, || {
            let page = &self.0.pages()[page];
            let (width, height) = page.render_dimensions();
            let scale = PIXELS_PER_POINT.min(LONGEST_EDGE / width.max(height));
            let size = PixmapSettings { x_scale: scale, y_scale: scale, bg_color: WHITE };
            let settings = InterpreterSettings { warning_sink, ..InterpreterSettings::default() };
            Ok(hayro::render(page, &RenderCache::new(), &settings, &RenderSettings::default(), &size))
        })?;
        if lacks_a_part.load(Ordering::Relaxed) {
            fail!("one of its fonts, photos or annotations cannot be drawn; {REMEDY}");
        }
        let levels = pixmap.data().iter().flat_map(|pixel| [pixel.r, pixel.g, pixel.b]).collect();
        let pixels = RgbImage::from_raw(pixmap.width().into(), pixmap.height().into(), levels);
        pixels.filter(|pixels| !pixels.is_empty()).ok_or_else(|| damaged("the page has no area".into()))
    }
}
