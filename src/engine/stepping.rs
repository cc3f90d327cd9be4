//! The batched caches of the last decoding step, which the next one appends to. Only candle's ops use them.

use super::cache::Key;
use crate::compute::ops::BatchedCache;

/// Batched caches, each with the keys of its rows.
#[derive(Default)]
pub struct Stepping(Vec<(Vec<Key>, BatchedCache)>);

impl Stepping {
    /// Frees the others, before their successors are gathered.
    pub fn keep_only(&mut self, batches: &[Vec<Key>]) {
        self.0.retain(|(rows, _)| batches.contains(rows));
    }

    /// The cache of `rows`, if it has room for `tokens` in all.
    pub fn take(&mut self, rows: &[Key], tokens: usize) -> Option<BatchedCache> {
        let place = self.0.iter().position(|(own, _)| own == rows)?;
        Some(self.0.swap_remove(place).1).filter(|cache| tokens <= cache.capacity_tokens)
    }

    pub fn insert(&mut self, rows: Vec<Key>, cache: BatchedCache) {
        self.0.push((rows, cache));
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(|(_, cache)| cache.size_bytes()).sum()
    }
}
