//! Users' images as upright 8-bit RGB, and Pillow's resizing.

mod animation;
mod common;
mod decode;
mod decoded;
mod digest;
mod drawn;
mod folder;
mod letters;
mod normalisation;
mod opening;
mod orientation;
mod page_choice;
mod pdf;
mod resize;
mod tiffs;
mod video;

pub use common::MAX_PICTURES;
pub use decode::format_of;
pub use decoded::{Page, Picture, encode_png, shrink_to_fit};
pub use folder::{expand_folders, expand_patterns, image_files, open_pictures};
pub use letters::letter_height;
pub use normalisation::Normalisation;
pub use opening::{count_in_bytes, count_in_file};
pub use page_choice::PageChoice;
pub use resize::{Filter, resize};
pub use video::{Video, check_ffmpeg, is_video};
