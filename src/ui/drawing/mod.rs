//! Widgets, and the painting of charts and photos.

pub mod drawn;
pub mod paint;
pub mod sheet;
pub mod textures;
pub mod widgets;
