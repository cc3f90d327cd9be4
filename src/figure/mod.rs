//! Charts that draw themselves as plain marks, which the window paints and SVG, PDF and PNG files hold.

mod canvas;
mod charts;
mod colours;
mod direction;
mod files;
mod key;
mod mark;
mod panels;
mod photo;
mod style;

pub use canvas::{Canvas, Spot, Target};
pub use charts::{
    Bar, Bars, Beside, Block, Cell, Chance, Distribution, Entry, Gallery, GalleryItem, Heading, HeatTable, Illustrated,
    Paragraph, Parting, PassColumn, Piece, Plot, PlotAxis, Readout, Readouts, Shares, Stack, Table, Tick, Tint,
    TintedText, TokenKind, TokenRow,
};
pub use colours::{CLEAN_COLOUR, LEAK_COLOUR, NEUTRAL_COLOUR, Palette, Rgb, Shade, image_colour, pass_colour};
pub use files::{FALLBACK_FONTS, Format, PAGE_MARGIN, Width, data_url, spreadsheet_text};
pub use key::Swatch;
pub use mark::{Mark, Marker, Series, Stroke};
pub use panels::{Chart, Figure, Value, widened};
pub use photo::{HEAT_SIDE, Photo, Source};
pub use style::{SUBSCRIPT_SCALE, Style, Tone};
