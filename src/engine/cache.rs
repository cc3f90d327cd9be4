//! Content keys, and a cache that is bounded in bytes.

use lru::LruCache;
use serde::Serialize;

/// Bookkeeping for one entry, which matters when entries are tiny.
const ENTRY_BYTES: usize = 512;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Key(pub [u8; 32]);

impl Key {
    pub fn of(parts: &[&[u8]]) -> Self {
        let mut hasher = blake3::Hasher::new();
        for part in parts {
            hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
        }
        Self(hasher.finalize().into())
    }

    /// The key of a named key type, by its fields' names and values.
    pub fn of_fields(fields: &impl Serialize) -> Self {
        Self::of(&[&serde_json::to_vec(fields).expect("a key type holds only plain data")])
    }
}

/// Drops what was used longest ago.
pub struct Cache<T> {
    entries: LruCache<Key, (T, usize)>,
    bytes: usize,
    limit_bytes: usize,
}

impl<T: Clone> Cache<T> {
    pub fn new(limit_bytes: usize) -> Self {
        Self { entries: LruCache::unbounded(), bytes: 0, limit_bytes }
    }

    pub fn get(&mut self, key: &Key) -> Option<T> {
        self.entries.get(key).map(|(value, _)| value.clone())
    }

    pub fn contains(&mut self, key: &Key) -> bool {
        self.entries.get(key).is_some()
    }

    pub fn insert(&mut self, key: Key, value: T, bytes: usize) {
        self.bytes += bytes + ENTRY_BYTES;
        self.bytes -= self.entries.put(key, (value, bytes + ENTRY_BYTES)).map_or(0, |(_, replaced)| replaced);
        while self.bytes > self.limit_bytes
            && let Some((_, (_, freed))) = self.entries.pop_lru()
        {
            self.bytes -= freed;
        }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Empties it, and gives what it held.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::new(self.limit_bytes))
    }
}
