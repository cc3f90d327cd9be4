//! The model with its caches.

use super::cache::{Cache, Key};
use super::disk::DiskCache;
use super::stepping::Stepping;
use crate::error::{Error, Result};
use crate::model::Model;
use crate::private::ENCODINGS_FOLDER;
use crate::system::cache_folder;
use candle_core::Tensor;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Debug, Clone)]
pub struct CacheLimits {
    pub encoding_bytes: usize,
    /// Keys, values and logits.
    pub prefix_bytes: usize,
    pub disk_bytes: u64,
    /// `None` keeps nothing on disk.
    pub folder: Option<PathBuf>,
}

impl Default for CacheLimits {
    fn default() -> Self {
        Self { encoding_bytes: 256 << 20, prefix_bytes: 1 << 30, disk_bytes: 2 << 30, folder: cache_folder() }
    }
}

/// The model's work so far, leaving out what caches answered.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Work {
    pub encodings: usize,
    pub forward_passes: usize,
    pub tokens: usize,
    /// Decoding steps that copied their rows' keys and values, as candle's ops must when a batch changes.
    pub gatherings: usize,
}

/// What one piece adds to a row.
#[derive(Clone)]
pub struct Node {
    pub segment: Tensor,
    /// The logits after the piece's last token, if they were wanted.
    pub logits: Option<Arc<[f32]>>,
}

pub struct Caches {
    pub encodings: Cache<Tensor>,
    pub prefixes: Cache<Node>,
}

pub struct Engine {
    pub model: Model,
    pub work: Work,
    /// False during passes that nothing will continue, which would only evict those that something will.
    pub keeps_prefixes: bool,
    pub(super) caches: Caches,
    /// The caches of other work, while this work has empty ones of its own.
    set_aside: Option<Caches>,
    pub(super) stepping: Stepping,
    pub(super) disk: Option<DiskCache>,
    pub(super) model_key: Key,
}

impl Engine {
    pub fn new(model: Model, limits: &CacheLimits) -> Self {
        let share_of_free = usize::try_from(model.backend.free_memory_bytes() / 3).unwrap_or(usize::MAX);
        Self {
            work: Work::default(),
            keeps_prefixes: true,
            caches: Caches {
                encodings: Cache::new(limits.encoding_bytes.min(share_of_free)),
                prefixes: Cache::new(limits.prefix_bytes.min(share_of_free)),
            },
            set_aside: None,
            stepping: Stepping::default(),
            disk: limits.folder.as_ref().map(|folder| DiskCache::new(folder.join(ENCODINGS_FOLDER), limits.disk_bytes)),
            model_key: Key::of_fields(&model.fingerprint),
            model,
        }
    }

    fn take_caches(&mut self) -> Caches {
        Caches { encodings: self.caches.encodings.take(), prefixes: self.caches.prefixes.take() }
    }

    pub fn clear_memory(&mut self) {
        self.take_caches();
        self.set_aside = None;
        self.stepping = Stepping::default();
    }

    pub fn set_caches_aside(&mut self) {
        self.set_aside = Some(self.take_caches());
    }

    /// Drops what was cached since `set_caches_aside`.
    pub fn restore_caches(&mut self) {
        self.take_caches();
        if let Some(caches) = self.set_aside.take() {
            self.caches = caches;
        }
    }

    pub fn cached_bytes(&self) -> usize {
        self.caches.encodings.bytes() + self.caches.prefixes.bytes() + self.stepping.bytes()
    }

    pub(super) fn run<T: Send>(&mut self, work: impl FnOnce(&mut Self) -> Result<T> + Send) -> Result<T> {
        let backend = self.model.backend.clone();
        let result = backend.run(|| work(self));
        if matches!(result, Err(Error::OutOfMemory)) {
            self.clear_memory();
        }
        result
    }
}
