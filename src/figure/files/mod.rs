//! A figure as a file. PDF and PNG are made from the SVG, so all three agree.

mod csv;
mod fonts;
mod format;
mod page;
mod pdf;
mod png;
mod svg;

pub use csv::spreadsheet_text;
pub use fonts::FALLBACK_FONTS;
pub use format::{Format, write_drawing};
pub use page::{PAGE_MARGIN, Width};
pub use svg::data_url;
