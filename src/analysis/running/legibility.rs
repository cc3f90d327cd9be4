//! Whether low detail has shrunk an image's text until the model cannot read it.

use super::session::Session;
use crate::model::{Detail, Size};
use crate::picture::{Picture, letter_height};

/// SmolVLM misreads a page whose letters are lower than this many pixels. docs/results.md has the measurement.
const LEAST_LETTER_PIXELS: f32 = 6.5;
/// An image that keeps this much of its size has lost no text, and is not examined.
const HARMLESS_SCALE: f32 = 0.75;
/// Native detail must give this many times the size to be worth offering.
const LEAST_GAIN: f32 = 1.3;

impl Session {
    /// The places of the pages that native detail would make readable, or more so.
    pub fn shrunk_pages(&mut self, pictures: &[Picture], detail: Detail) -> Vec<usize> {
        let family = &self.engine.model.checkpoint.family;
        let mut is_shrunk = |picture: &Picture| {
            let size = Size::of(&picture.pixels);
            let [given, native] = [detail, Detail::Native].map(|detail| {
                let layout = family.layout(size, detail, pictures.len() == 1);
                let tiles = layout.split.unwrap_or(Size::square(1));
                let across = (layout.tile.width * tiles.width) as f32 / size.width as f32;
                across.min((layout.tile.height * tiles.height) as f32 / size.height as f32)
            });
            given < HARMLESS_SCALE && native >= LEAST_GAIN * given && {
                let height = self.letter_heights.get_or_insert(picture.digest, || letter_height(&picture.pixels));
                height.is_some_and(|height| height * given < LEAST_LETTER_PIXELS)
            }
        };
        (0..pictures.len()).filter(|&place| is_shrunk(&pictures[place])).collect()
    }
}
