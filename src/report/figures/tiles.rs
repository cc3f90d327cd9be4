//! The tiles that a pass is given.

use crate::figure::{Canvas, Chart, Gallery, GalleryItem, Photo, Value};
use crate::method::Pass;
use crate::picture::Picture;
use emath::Rangef;
use image::RgbImage;
use std::sync::{Arc, OnceLock};

pub struct Tiles {
    pass: Pass,
    by_place: Arc<Vec<Vec<RgbImage>>>,
    /// Made only for a file, since the window shows the tiles pixel for pixel.
    gallery: OnceLock<Gallery>,
}

impl Tiles {
    pub fn new(pass: Pass, by_place: Arc<Vec<Vec<RgbImage>>>) -> Self {
        Self { pass, by_place, gallery: OnceLock::new() }
    }

    pub fn name(image: usize, tile: usize, tiles: usize) -> String {
        format!("Image {}, tile {} of {tiles}", image + 1, tile + 1)
    }

    fn gallery(&self) -> &Gallery {
        self.gallery.get_or_init(|| {
            let mut items = Vec::new();
            for (view, tiles) in self.pass.views.iter().zip(self.by_place.iter()) {
                for (index, tile) in tiles.iter().enumerate() {
                    let title = Self::name(view.image, index, tiles.len());
                    let photo =
                        Picture::from_image(&title, tile.clone().into()).map(|tile| Photo::of(&tile, view.image));
                    items.extend(photo.map(|photo| GalleryItem { title, ..photo.into() }));
                }
            }
            Gallery { items, widths: Rangef::new(150.0, 300.0), scale: None }
        })
    }
}

impl Chart for Tiles {
    fn draw(&self, canvas: &mut Canvas) {
        self.gallery().draw(canvas);
    }

    fn values(&self) -> Vec<Value> {
        self.gallery().values()
    }
}
