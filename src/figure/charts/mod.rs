//! The kinds of chart. They hold plain values, and know nothing of where those come from.

mod badge;
mod bars;
mod distribution;
mod gallery;
mod heat_table;
mod layout;
mod paragraph;
mod plot;
mod readouts;
mod shares;
mod table;
mod text_flow;
mod tinted_text;

pub use badge::{Badge, Badged, Banner};
pub use bars::{Bar, Bars, Tick};
pub use distribution::{Chance, Distribution, PassColumn, TokenKind, TokenRow};
pub use gallery::{Block, Gallery, GalleryItem};
pub use heat_table::{Cell, Heading, HeatTable};
pub use layout::{Beside, Illustrated, Stack};
pub use paragraph::{Explained, Paragraph};
pub use plot::Plot;
pub use readouts::{Readout, Readouts};
pub use shares::Shares;
pub use table::{Entry, Table};
pub use tinted_text::{Parting, Piece, Tint, TintedText};
