//! Users' images as upright 8-bit RGB, and Pillow's resizing.

mod animation;
mod common;
mod decode;
mod decoded;
mod digest;
mod folder;
mod letters;
mod normalisation;
mod orientation;
mod resize;
mod tiffs;

pub use common::MAX_PICTURES;
pub use decode::format_of;
pub use decoded::{Page, Picture, encode_png, shrink_to_fit};
pub use folder::{expand_folders, expand_patterns, image_files, open_pictures};
pub use letters::letter_height;
pub use normalisation::Normalisation;
pub use resize::{Filter, resize};
pub use tiffs::count_pages;
