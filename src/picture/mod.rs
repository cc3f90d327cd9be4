//! Users' images as upright 8-bit RGB, and Pillow's resizing.

mod common;
mod decode;
mod decoded;
mod digest;
mod folder;
mod normalisation;
mod orientation;
mod resize;
mod tiffs;

pub use decode::format_of;
pub use decoded::{MAX_PICTURES, Picture, encode_png, shrink_to_fit};
pub use folder::{expand_folders, expand_patterns, image_files};
pub use normalisation::Normalisation;
pub use resize::{Filter, resize};
