//! Keys and values as candle's ops read them: a batch of rows in one tensor for each layer, which grows in place.

use super::kv_cache::{KvCache, size_bytes};
use crate::compute::backend::Backend;
use crate::compute::kernels::Heads;
use crate::error::{Result, fail};
use candle_core::{DType, Tensor};

/// candle's GPU kernels index with 32 bits, some of them signed, and wrap without a word.
const MAX_ELEMENTS: usize = i32::MAX as usize;
/// Segments of one token are joined this many at a time, which spares a copy of each in every layer.
const JOINED_TOKENS: usize = 1024;

pub fn check_indexable(elements: usize) -> Result<()> {
    if elements > MAX_ELEMENTS {
        fail!("this run is beyond what a GPU's kernels can index; use fewer images, low detail or the cpu device");
    }
    Ok(())
}

/// Each is `[rows, heads, tokens, size]`.
pub struct KeysAndValues {
    pub keys: Tensor,
    pub values: Tensor,
}

impl KeysAndValues {
    /// Splits `[rows, tokens, keys and values]`.
    pub fn split(both: &Tensor, heads: Heads) -> Result<Self> {
        let (rows, tokens, _) = both.dims3()?;
        let both = both.reshape((rows, tokens, (), heads.size))?.transpose(1, 2)?;
        let half = |first| both.narrow(1, first, heads.key_value)?.contiguous();
        Ok(Self { keys: half(0)?, values: half(heads.key_value)? })
    }

    /// A view, which shares the storage.
    fn narrow(&self, axis: usize, start: usize, length: usize) -> Result<Self> {
        Ok(Self { keys: self.keys.narrow(axis, start, length)?, values: self.values.narrow(axis, start, length)? })
    }

    fn write(&self, new: &Self, first_token: usize) -> Result<()> {
        self.keys.slice_set(&new.keys.to_dtype(self.keys.dtype())?, 2, first_token)?;
        Ok(self.values.slice_set(&new.values, 2, first_token)?)
    }
}

pub struct BatchedCache {
    layers: Vec<KeysAndValues>,
    pub capacity_tokens: usize,
}

/// What a batched cache is made for.
pub struct CachePlan {
    pub layers: usize,
    pub heads: Heads,
    pub capacity_tokens: usize,
    /// f32 unless a fused kernel will read them, so that no step has to widen them.
    pub key_type: DType,
}

impl BatchedCache {
    /// A reply's cache has room for this many more tokens, and is then gathered anew.
    pub const ROOM_TOKENS: usize = 128;

    /// Copies `caches`, which are equally long, one layer of one row at a time.
    pub fn gather(backend: &Backend, caches: &[KvCache], plan: &CachePlan) -> Result<Self> {
        let CachePlan { heads, capacity_tokens, .. } = *plan;
        let shape = [caches.len(), heads.key_value, capacity_tokens, heads.size];
        check_indexable(shape.iter().product())?;
        let zeros = |dtype| Tensor::zeros(&shape, dtype, &backend.device);
        let empty = |_| Ok(KeysAndValues { keys: zeros(plan.key_type)?, values: zeros(backend.dtype)? });
        let layers: Vec<KeysAndValues> = (0..plan.layers).map(empty).collect::<Result<_>>()?;
        for (row, cache) in caches.iter().enumerate().filter(|(_, cache)| cache.tokens() > 0) {
            let segments = joined_segments(cache)?;
            for (index, layer) in layers.iter().enumerate() {
                let pieces: Vec<Tensor> =
                    segments.iter().map(|segment| segment.get(index)).collect::<Result<_, _>>()?;
                let earlier = KeysAndValues::split(&Tensor::cat(&pieces, 0)?.unsqueeze(0)?, heads)?;
                layer.narrow(0, row, 1)?.write(&earlier, 0)?;
            }
        }
        Ok(Self { layers, capacity_tokens })
    }

    /// Writes `new` after the first `past_tokens` of `layer`, and gives a view of both.
    pub fn append(&self, layer: usize, past_tokens: usize, new: &KeysAndValues) -> Result<KeysAndValues> {
        self.layers[layer].write(new, past_tokens)?;
        self.layers[layer].narrow(2, 0, past_tokens + new.keys.dim(2)?)
    }

    pub fn size_bytes(&self) -> usize {
        self.layers.iter().map(|layer| size_bytes(&layer.keys) + size_bytes(&layer.values)).sum()
    }
}

fn joined_segments(cache: &KvCache) -> Result<Vec<Tensor>> {
    let is_one_token = |segment: &Tensor| segment.dims()[1] == 1;
    let runs = cache.segments().chunk_by(|a, b| is_one_token(a) && is_one_token(b));
    runs.flat_map(|run| run.chunks(JOINED_TOKENS)).map(|run| Ok(Tensor::cat(run, 1)?)).collect()
}

#[test]
fn a_batch_that_32_bits_cannot_index_is_refused() {
    let heads = Heads { query: 28, key_value: 4, size: 128 };
    let plan = CachePlan { layers: 28, heads, capacity_tokens: 1 << 20, key_type: DType::F32 };
    let refusal = BatchedCache::gather(&Backend::plain_cpu(DType::F32), &vec![KvCache::default(); 4], &plan);
    assert!(refusal.err().unwrap().to_string().contains("beyond what a GPU's kernels can index"));
}
