//! The type of figures. It is bundled, so that a figure is the same from any machine.

use crate::error::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use resvg::usvg;
use rustybuzz::{Face, UnicodeBuffer};
use std::sync::Arc;
use unicode_segmentation::UnicodeSegmentation;

pub const FAMILIES: &str = "'Noto Sans', Helvetica, Arial, sans-serif";

/// Each family with its file, for scripts that models often answer in. A server seldom has fonts for them.
pub static FALLBACK_FONTS: [(&str, &[u8]); 3] = [
    ("Noto Sans Hebrew", include_bytes!("../../../assets/fonts/NotoSansHebrew-Regular.ttf")),
    ("Noto Sans Arabic", include_bytes!("../../../assets/fonts/NotoSansArabic-Regular.ttf")),
    ("WenQuanYi Micro Hei", include_bytes!("../../../assets/fonts/wqy-microhei.ttc")),
];

pub struct Fonts {
    regular: Face<'static>,
    bold: Face<'static>,
    /// In the order of `FALLBACK_FONTS`.
    fallbacks: Vec<Face<'static>>,
}

impl Fonts {
    pub fn new() -> Result<Self> {
        let face = |bytes| Face::from_slice(bytes, 0).ok_or("it is damaged").context(|| "cannot read a bundled font");
        Ok(Self {
            regular: face(notosans::REGULAR_TTF)?,
            bold: face(notosans::BOLD_TTF)?,
            fallbacks: FALLBACK_FONTS.iter().map(|(_, bytes)| face(bytes)).collect::<Result<_>>()?,
        })
    }

    /// The parts of `text`, each with its place in `FALLBACK_FONTS` if it needs one of those.
    pub fn runs(&self, text: &str) -> Vec<(String, Option<usize>)> {
        let fallback = |letter: &str| {
            let has = |face: &Face| letter.chars().take(1).all(|base| face.glyph_index(base).is_some());
            self.fallbacks.iter().position(has).filter(|_| !has(&self.regular))
        };
        let letters: Vec<(&str, Option<usize>)> =
            text.graphemes(true).map(|letter| (letter, fallback(letter))).collect();
        let run =
            |letters: &[(&str, Option<usize>)]| (letters.iter().map(|&(letter, _)| letter).collect(), letters[0].1);
        letters.chunk_by(|a, b| a.1 == b.1).map(run).collect()
    }

    /// A letter that no bundled font has counts as a square, which is generous.
    pub fn width(&self, text: &str, size: f32, is_bold: bool) -> f32 {
        let main = if is_bold { &self.bold } else { &self.regular };
        let advance = |letter| main.glyph_index(letter).and_then(|glyph| main.glyph_hor_advance(glyph));
        let ems = |(run, fallback): (String, Option<usize>)| match fallback {
            Some(index) => shaped_ems(&self.fallbacks[index], &run),
            None => run.chars().map(|letter| advance(letter).map_or(1.0, |units| ems_of(main, units.into()))).sum(),
        };
        size * self.runs(text).into_iter().map(ems).sum::<f32>()
    }
}

fn ems_of(face: &Face, units: i32) -> f32 {
    units as f32 / face.units_per_em() as f32
}

/// An Arabic letter's width depends on its neighbours.
fn shaped_ems(face: &Face, text: &str) -> f32 {
    let mut buffer = UnicodeBuffer::new();
    buffer.push_str(text);
    ems_of(face, rustybuzz::shape(face, &[], buffer).glyph_positions().iter().map(|glyph| glyph.x_advance).sum())
}

/// The fonts as CSS for browsers, which would otherwise set the text in a font of other widths.
pub fn font_faces() -> String {
    let face = |weight: &str, bytes: &[u8]| {
        let source = format!("url(data:font/ttf;base64,{})", BASE64_STANDARD.encode(bytes));
        format!("@font-face{{font-family:'Noto Sans';font-weight:{weight};src:{source}}}")
    };
    face("normal", notosans::REGULAR_TTF) + &face("bold", notosans::BOLD_TTF)
}

/// The SVG with its text set. The system's fonts serve only for letters that the bundled ones lack.
pub fn typeset(svg: &str) -> Result<usvg::Tree> {
    let mut options = usvg::Options::default();
    let fonts = options.fontdb_mut();
    let main = [notosans::REGULAR_TTF, notosans::BOLD_TTF, epaint_default_fonts::HACK_REGULAR];
    for bundled in main.into_iter().chain(FALLBACK_FONTS.map(|(_, bytes)| bytes)) {
        fonts.load_font_source(usvg::fontdb::Source::Binary(Arc::new(bundled)));
    }
    fonts.load_system_fonts();
    usvg::Tree::from_str(svg, &options).context(|| "cannot draw the figure")
}
