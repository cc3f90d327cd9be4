//! The type of figures. It is bundled, so that a figure is the same from any machine.

use crate::error::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use resvg::usvg;
use ttf_parser::Face;

pub const FAMILIES: &str = "'Noto Sans', Helvetica, Arial, sans-serif";

pub struct Fonts {
    regular: Face<'static>,
    bold: Face<'static>,
}

impl Fonts {
    pub fn new() -> Result<Self> {
        let face = |bytes| Face::parse(bytes, 0).context(|| "cannot read the bundled font");
        Ok(Self { regular: face(notosans::REGULAR_TTF)?, bold: face(notosans::BOLD_TTF)? })
    }

    /// A letter that the font lacks counts as a square, which is right for Chinese and generous for the rest.
    pub fn width(&self, text: &str, size: f32, is_bold: bool) -> f32 {
        let face = if is_bold { &self.bold } else { &self.regular };
        let advance = |letter| face.glyph_index(letter).and_then(|glyph| face.glyph_hor_advance(glyph));
        let units: f32 = text.chars().map(|letter| f32::from(advance(letter).unwrap_or(face.units_per_em()))).sum();
        size * units / f32::from(face.units_per_em())
    }
}

/// For browsers, which would otherwise set the text in a font of other widths.
pub fn font_faces() -> String {
    let face = |weight: &str, bytes: &[u8]| {
        let source = format!("url(data:font/ttf;base64,{})", BASE64_STANDARD.encode(bytes));
        format!("@font-face{{font-family:'Noto Sans';font-weight:{weight};src:{source}}}")
    };
    face("normal", notosans::REGULAR_TTF) + &face("bold", notosans::BOLD_TTF)
}

/// With its text set. The system's fonts serve only for letters that the bundled ones lack.
pub fn typeset(svg: &str) -> Result<usvg::Tree> {
    let mut options = usvg::Options::default();
    let fonts = options.fontdb_mut();
    for bundled in [notosans::REGULAR_TTF, notosans::BOLD_TTF, epaint_default_fonts::HACK_REGULAR] {
        fonts.load_font_data(bundled.to_vec());
    }
    fonts.load_system_fonts();
    usvg::Tree::from_str(svg, &options).context(|| "cannot draw the figure")
}
