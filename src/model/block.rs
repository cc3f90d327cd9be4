//! A picture's tokens, in a grid of blocks.

use super::family::{Layout, Region};
use serde::{Deserialize, Serialize};

/// Blocks along each edge of a picture.
const SIDE: usize = 4;

/// A block holds the tokens whose centres lie in it, from every tile. Its column and row count from 0.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub column: usize,
    pub row: usize,
}

impl Block {
    /// `None` for a separator, and for padding.
    pub fn of(token: Option<Region>) -> Option<Self> {
        let [left, top, right, bottom] = token?;
        let place = |from: f32, to: f32| {
            // A centre on a line between blocks goes to the later one, however it was rounded.
            let blocks = (from + to) / 2.0 * SIDE as f32 + 1e-4;
            (0.0..SIDE as f32).contains(&blocks).then_some(blocks as usize)
        };
        Some(Self { column: place(left, right)?, row: place(top, bottom)? })
    }
}

impl Layout {
    /// The blocks that hold a token, in reading order, each with the part of the picture that its tokens cover.
    pub fn blocks(&self) -> Vec<(Block, Region)> {
        let covered = |block: Block| {
            let tokens = self.regions.iter().filter(|&&token| Block::of(token) == Some(block)).flatten().copied();
            let union = tokens.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])?;
            Some((block, union.map(|edge| edge.clamp(0.0, 1.0))))
        };
        (0..SIDE).flat_map(|row| (0..SIDE).map(move |column| Block { column, row })).filter_map(covered).collect()
    }
}
