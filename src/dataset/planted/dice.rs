//! Draws that follow from a label alone, on every machine and in every release.

use std::ops::Range;

pub struct Dice(blake3::OutputReader);

impl Dice {
    pub fn new(label: &str) -> Self {
        Self(blake3::Hasher::new().update(label.as_bytes()).finalize_xof())
    }

    pub fn within(&mut self, range: Range<usize>) -> usize {
        let mut bytes = [0; 8];
        self.0.fill(&mut bytes);
        range.start + (u64::from_le_bytes(bytes) % range.len() as u64) as usize
    }

    pub fn one_of<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.within(0..items.len())]
    }

    /// `count` different ones of `items`, in a random order.
    pub fn some_of<T>(&mut self, items: impl IntoIterator<Item = T>, count: usize) -> Vec<T> {
        let mut left = Vec::from_iter(items);
        (0..count.min(left.len())).map(|_| left.swap_remove(self.within(0..left.len()))).collect()
    }
}
