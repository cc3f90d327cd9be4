//! One image as one pass sees it.

use crate::method::Masking;
use crate::model::{Checkpoint, Layout, Size};
use crate::picture::Picture;
use std::borrow::Cow;
use std::sync::Arc;
use super::cache::Key;

#[derive(Clone)]
pub struct View {
    pub(super) key: Key,
    pub layout: Arc<Layout>,
    picture: Picture,
    masking: Option<Masking>,
}

impl View {
    pub fn new(picture: &Picture, layout: &Arc<Layout>, masking: Option<Masking>) -> Self {
        let masking = masking.filter(|masking| !masking.hides_nothing());
        let source_size = format!("{:?}", Size::of(&picture.pixels));
        let content = match masking {
            Some(masking) if masking.hides_everything() && masking.acts_on_source() => source_size.as_bytes(),
            Some(masking) if masking.hides_everything() => &[],
            _ => &picture.digest,
        };
        let recipe = format!("{:?}", (layout.tile, layout.split, layout.token_grid, masking));
        Self { key: Key::of(&[content, recipe.as_bytes()]), layout: layout.clone(), picture: picture.clone(), masking }
    }

    /// The tower's input: normalised tiles of interleaved RGB.
    pub fn pixels(&self, checkpoint: &Checkpoint) -> Vec<Vec<f32>> {
        let mut source = Cow::Borrowed(&self.picture.pixels);
        if let Some(masking) = self.masking.filter(Masking::acts_on_source) {
            masking.apply_to_source(source.to_mut());
        }
        let normalisation = checkpoint.family.normalisation();
        let tiles = checkpoint.family.tiles(&source, &self.layout).into_iter().enumerate();
        tiles.map(|(index, tile)| Masking::normalise(self.masking, &tile, index * tile.len(), &normalisation)).collect()
    }
}
