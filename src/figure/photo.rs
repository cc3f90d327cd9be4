//! A picture as a figure shows it: clean, masked, or under heat.

use super::colours::{Rgb, heat_colour, mix};
use crate::method::Masking;
use crate::picture::Picture;
use emath::{Vec2, vec2};
use image::{Pixel, RgbImage};
use std::path::PathBuf;
use std::sync::Arc;

/// A heat map is a square grid with this many cells a side.
pub const HEAT_SIDE: usize = 96;

#[derive(Debug, Clone, PartialEq)]
pub enum Source {
    Picture(Picture),
    /// Read by whoever paints it, so that a long list costs nothing until it is seen.
    File(PathBuf),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Photo {
    pub source: Source,
    /// Its place among the prompt's images, from 0, which gives its colour and number.
    pub image: Option<usize>,
    pub masking: Option<Masking>,
    /// From 0 to 1, row by row.
    pub heat: Option<Arc<[f32]>>,
}

/// Heat over a grey of this level.
pub fn heated(grey: u8, heat: f32) -> Rgb {
    mix([grey; 3], heat_colour(heat), 0.62)
}

impl Photo {
    pub fn of(picture: &Picture, image: usize) -> Self {
        Self { source: Source::Picture(picture.clone()), image: Some(image), masking: None, heat: None }
    }

    pub fn at(path: PathBuf) -> Self {
        Self { source: Source::File(path), image: None, masking: None, heat: None }
    }

    /// `heat` has `HEAT_SIDE` cells a side.
    pub fn under(self, heat: impl IntoIterator<Item = f32>) -> Self {
        Self { heat: Some(heat.into_iter().collect()), ..self }
    }

    pub fn name(&self) -> String {
        let file = match &self.source {
            Source::Picture(picture) => picture.name.clone(),
            Source::File(path) => path.file_name().unwrap_or_default().display().to_string(),
        };
        self.image.map_or(file.clone(), |image| format!("Image {}: {file}", image + 1))
    }

    /// The largest size that fits. A file's shape is not known yet, so it takes all the room.
    pub fn size_within(&self, room: Vec2) -> Vec2 {
        let Source::Picture(picture) = &self.source else { return room };
        let size = vec2(picture.thumbnail.width() as f32, picture.thumbnail.height() as f32);
        (size * (room / size).min_elem()).max(Vec2::splat(5.0))
    }

    /// Puts its mask and heat on `pixels`, which are its source at any size.
    pub fn develop(&self, mut pixels: RgbImage) -> RgbImage {
        if let Some(masking) = self.masking {
            masking.preview(&mut pixels);
        }
        if let Some(heat) = &self.heat {
            let (width, height) = pixels.dimensions();
            let cell = |at: u32, length: u32| at as usize * HEAT_SIDE / length as usize;
            for (x, y, pixel) in pixels.enumerate_pixels_mut() {
                pixel.0 = heated(pixel.to_luma()[0], heat[cell(y, height) * HEAT_SIDE + cell(x, width)]);
            }
        }
        pixels
    }
}
