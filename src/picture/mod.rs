//! Users' images as upright 8-bit RGB, and Pillow's resizing.

mod decode;
mod decoded;
mod folder;
mod rare_tiff;
mod resize;

pub use decoded::{MAX_PICTURES, Picture, encode_png, shrink_to_fit};
pub use folder::{expand_folders, image_files};
pub use image::RgbImage;
pub use resize::{Filter, resize};
