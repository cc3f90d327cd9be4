//! TIFF through the `tiff` crate, which reads more kinds than `image` takes from it.

mod chunks;
mod colour;
mod header;
mod kind;
mod pages;

pub use colour::decode;
pub use pages::{count_pages, page_indices};
