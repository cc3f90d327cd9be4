//! Charts that draw themselves as plain marks, which the window paints and SVG, PDF and PNG files hold.

mod axes;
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

pub use axes::{TICK_HEIGHT, TICK_WIDTH, Ticks};
pub use canvas::{Canvas, SIGN_ROOM, Spot, Target};
pub use charts::{
    Badge, Badged, Banner, Bar, Bars, Beside, Block, Cell, Chance, Distribution, Entry, Explained, Gallery,
    GalleryItem, Heading, HeatTable, Illustrated, Paragraph, Parting, PassColumn, Piece, Plot, Readout, Readouts,
    Shares, Stack, Table, Tick, Tint, TintedText, TokenKind, TokenRow,
};
pub use colours::{
    CLEAN_COLOUR, LEAK_COLOUR, METHOD_COLOUR, NEUTRAL_COLOUR, Palette, Rgb, Shade, image_colour, pass_colour,
};
pub use files::{FALLBACK_FONTS, Format, PAGE_MARGIN, Width, data_url, spreadsheet_text, write_drawing};
pub use key::Swatch;
pub use mark::{Axes, Axis, Mark, Marker, Notation, Series, Stroke};
pub use panels::{Chart, Figure, Value, widened};
pub use photo::{HEAT_SIDE, Photo, Source};
pub use style::{SUBSCRIPT_SCALE, Style, Tone};
