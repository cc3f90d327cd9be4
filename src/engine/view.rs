//! One image as one pass sees it.

use super::cache::Key;
use crate::method::Masking;
use crate::model::{Checkpoint, Layout, Size};
use crate::picture::Picture;
use serde::Serialize;
use std::borrow::Cow;
use std::sync::Arc;

#[derive(Clone)]
pub struct View {
    pub(super) key: Key,
    pub layout: Arc<Layout>,
    picture: Picture,
    masking: Option<Masking>,
}

/// What of a picture shows through its mask.
#[derive(Serialize)]
enum Content {
    Pixels([u8; 32]),
    /// The noise is drawn at this size.
    Shape(Size),
    Nothing,
}

/// All that a view's pixels depend on.
#[derive(Serialize)]
struct ViewKey {
    content: Content,
    tile: Size,
    split: Option<Size>,
    token_grid: Option<Size>,
    masking: Option<Masking>,
}

impl View {
    pub fn new(picture: &Picture, layout: &Arc<Layout>, masking: Option<Masking>) -> Self {
        let masking = masking.filter(|masking| !masking.hides_nothing());
        let content = match masking.filter(Masking::hides_everything) {
            Some(masking) if masking.acts_on_source() => Content::Shape(Size::of(&picture.pixels)),
            Some(_) => Content::Nothing,
            None => Content::Pixels(picture.digest),
        };
        let key = ViewKey { content, tile: layout.tile, split: layout.split, token_grid: layout.token_grid, masking };
        Self { key: Key::of_fields(&key), layout: layout.clone(), picture: picture.clone(), masking }
    }

    pub fn is_masked(&self) -> bool {
        self.masking.is_some()
    }

    /// The tower's input: normalised tiles of interleaved RGB.
    pub fn pixels(&self, checkpoint: &Checkpoint) -> Vec<Vec<f32>> {
        let mut source = Cow::Borrowed(&self.picture.pixels);
        if let Some(masking) = self.masking.filter(Masking::acts_on_source) {
            masking.apply_to_source(source.to_mut());
        }
        let normalisation = checkpoint.normalisation;
        let tiles = checkpoint.family.tiles(&source, &self.layout).into_iter().enumerate();
        tiles.map(|(index, tile)| Masking::normalise(self.masking, &tile, index * tile.len(), &normalisation)).collect()
    }
}
