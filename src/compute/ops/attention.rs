//! Attention, in both forms.

use super::backward::{by_autograd, with_backward};
use super::batched_cache::{BatchedCache, KeysAndValues};
use super::custom::{Borrowed, custom_op};
use super::fused::{attend_fused, future_mask, has_fused_kernel};
use super::kv_cache::KvCache;
use crate::compute::backend::Backend;
use crate::compute::kernels;
use crate::compute::kernels::{Cut, Heads, Isa, Reach, Sequence};
use crate::error::Result;
use candle_core::{D, DType, Tensor};
use candle_nn::ops::{softmax, softmax_last_dim};

/// Bounds the score matrices of candle's ops.
const MAX_SCORES: usize = 1 << 26;

/// The caches of a batch, all of one length.
#[derive(Clone, Copy)]
pub struct Past<'a> {
    pub caches: &'a [KvCache],
    /// The caches as candle's ops read them, with room for the new tokens, which attention writes there.
    pub batched: Option<&'a BatchedCache>,
}

/// What a decoder's layer attends to beside the new tokens.
pub struct Causal<'a> {
    pub past: Past<'a>,
    pub layer: usize,
    /// The cuts of each row.
    pub cuts: &'a [Vec<Cut>],
    pub is_stepwise: bool,
}

/// Attention within each run of `lengths` tokens. With `causal`, run i continues its cache i.
pub fn attend(
    backend: &Backend,
    qkv: &Tensor,
    heads: Heads,
    lengths: &[usize],
    causal: Option<&Causal>,
) -> Result<Tensor> {
    if let Some(causal) = causal.filter(|_| qkv.track_op()) {
        assert!(lengths.len() == 1 && causal.past.caches[0].tokens() == 0, "training has one sequence, and no past");
        let result = attend(backend, &qkv.detach(), heads, lengths, Some(causal))?;
        let (isa, cuts) = (backend.isa, causal.cuts.to_vec());
        return with_backward(result, qkv, [None; 2], move |qkv, gradient| backward(isa, qkv, gradient, heads, &cuts));
    }
    let Some(isa) = backend.isa else {
        return attend_plainly(backend, qkv, heads, lengths, causal);
    };
    let (caches, layer) = causal.map_or((&[][..], 0), |causal| (causal.past.caches, causal.layer));
    let reach = match causal {
        None => Reach::Whole,
        Some(Causal { is_stepwise: true, .. }) => Reach::Stepwise,
        Some(_) => Reach::Causal,
    };
    let borrowed = caches.iter().map(|cache| cache.segments().iter().map(Borrowed::new).collect());
    let borrowed: Vec<Vec<Borrowed>> = borrowed.collect::<Result<_>>()?;
    custom_op("attention", qkv, heads.query_width(), |mut rest| {
        let mut sequences = Vec::new();
        for (index, length) in lengths.iter().enumerate() {
            let segments =
                caches.get(index).into_iter().flat_map(|cache| cache.segments().iter().zip(&borrowed[index]));
            let past = segments.map(|(segment, values)| {
                let size = values.len() / segment.dims()[0];
                &values[layer * size..][..size]
            });
            let (new, later) = rest.split_at(length * heads.width());
            rest = later;
            let cuts = causal.map_or(&[][..], |causal| &causal.cuts[index]);
            sequences.push(Sequence { past: past.collect(), new, cuts });
        }
        kernels::attend(isa, &sequences, heads, reach)
    })
}

/// Of causal attention within one sequence. `cuts` has one row.
fn backward(isa: Option<Isa>, qkv: &Tensor, gradient: &Tensor, heads: Heads, cuts: &[Vec<Cut>]) -> Result<Tensor> {
    if let Some(isa) = isa {
        let gradient = Borrowed::new(gradient)?;
        let kernel = |qkv: &[f32]| kernels::attend_backward(isa, qkv, &gradient, heads, &cuts[0]);
        return custom_op("attention backward", qkv, heads.width(), kernel);
    }
    by_autograd(qkv, gradient, |qkv| {
        let qkv = qkv.unsqueeze(0)?;
        let seen = KeysAndValues::split(&qkv.narrow(2, heads.query_width(), heads.key_value_width())?, heads)?;
        Ok(attend_in_blocks(&queries(&qkv, heads)?, &seen, heads, Some(cuts))?.reshape(gradient.shape())?)
    })
}

/// The type in which a decoder's batched cache keeps its keys.
pub fn key_type(backend: &Backend, heads: Heads, has_cuts: bool) -> DType {
    if has_fused_kernel(backend, heads, 1) && !has_cuts { backend.dtype } else { DType::F32 }
}

fn attend_plainly(
    backend: &Backend,
    qkv: &Tensor,
    heads: Heads,
    lengths: &[usize],
    causal: Option<&Causal>,
) -> Result<Tensor> {
    let has_cuts = causal.is_some_and(|causal| causal.cuts.iter().any(|cuts| !cuts.is_empty()));
    let mut outputs = Vec::new();
    let mut start = 0;
    for equal in lengths.chunk_by(|a, b| a == b) {
        let batch = equal.len();
        let tokens = equal[0];
        let qkv = qkv.narrow(0, start, batch * tokens)?.reshape((batch, tokens, ()))?;
        let mut seen = KeysAndValues::split(&qkv.narrow(2, heads.query_width(), heads.key_value_width())?, heads)?;
        if let Some(Causal { past: Past { caches, batched: Some(batched) }, layer, .. }) = causal {
            seen = batched.append(*layer, caches[0].tokens(), &seen)?;
        }
        let queries = queries(&qkv, heads)?;
        let mixed = if has_fused_kernel(backend, heads, tokens) && !has_cuts && seen.keys.dtype() == qkv.dtype() {
            attend_fused(&queries, &seen, heads.scale(), causal.is_some())?
        } else {
            attend_in_blocks(&queries, &seen, heads, causal.map(|causal| causal.cuts))?
        };
        outputs.push(mixed.reshape((batch * tokens, ()))?);
        start += batch * tokens;
    }
    Ok(Tensor::cat(&outputs, 0)?)
}

/// `[batch, tokens, query heads, size]`
fn queries(qkv: &Tensor, heads: Heads) -> Result<Tensor> {
    let (batch, tokens, _) = qkv.dims3()?;
    Ok(qkv.narrow(2, 0, heads.query_width())?.reshape((batch, tokens, heads.query, heads.size))?)
}

/// Gives the shape of `queries`. With each row's `cuts`, the attention is causal.
fn attend_in_blocks(queries: &Tensor, seen: &KeysAndValues, heads: Heads, cuts: Option<&[Vec<Cut>]>) -> Result<Tensor> {
    let (batch, tokens, ..) = queries.dims4()?;
    let keys = seen.keys.to_dtype(DType::F32)?;
    let seen_tokens = keys.dim(2)?;
    let block = (MAX_SCORES / (batch * heads.query * seen_tokens)).max(1);
    let mut blocks = Vec::new();
    for first in (0..tokens).step_by(block) {
        let count = block.min(tokens - first);
        let mut scores = scores(&queries.narrow(1, first, count)?, &keys, heads)?;
        if let Some(cuts) = cuts {
            scores = masked(scores, seen_tokens - tokens + first, cuts)?;
        }
        // The fused softmax has no backward pass.
        let weights = if scores.track_op() { softmax(&scores, D::Minus1)? } else { softmax_last_dim(&scores)? };
        let weights = weights.reshape((batch, heads.key_value, (), seen_tokens))?;
        let mixed = weights.to_dtype(seen.values.dtype())?.matmul(&seen.values)?;
        blocks.push(mixed.reshape((batch, heads.query, count, heads.size))?.transpose(1, 2)?.contiguous()?);
    }
    Ok(Tensor::cat(&blocks, 1)?)
}

/// `[batch, query heads, tokens, keys]`. The product itself is in f32, since before its scaling it can overflow f16.
fn scores(queries: &Tensor, keys: &Tensor, heads: Heads) -> Result<Tensor> {
    let (batch, tokens, ..) = queries.dims4()?;
    let queries = (queries.to_dtype(DType::F32)? * f64::from(heads.scale()))?;
    let queries = queries.transpose(1, 2)?.contiguous()?.reshape((batch, heads.key_value, (), heads.size))?;
    Ok(queries.matmul(&keys.t()?)?.reshape((batch, heads.query, tokens, ()))?)
}

/// Hides the future, and what each row's `cuts` name, from the tokens that start at the place `first`.
fn masked(mut scores: Tensor, first: usize, cuts: &[Vec<Cut>]) -> Result<Tensor> {
    let (batch, query_heads, tokens, seen) = scores.dims4()?;
    let device = scores.device().clone();
    if first + 1 < seen {
        scores = scores.broadcast_add(&future_mask(first, tokens, seen, &device)?)?;
    }
    if cuts.iter().any(|cuts| !cuts.is_empty()) {
        // One mask serves every head, unless a cut names some.
        let heads = if cuts.iter().flatten().any(|cut| cut.heads.is_some()) { query_heads } else { 1 };
        let mut penalties = vec![0.0; batch * heads * tokens * seen];
        for (index, penalties) in penalties.chunks_mut(seen).enumerate() {
            let (row, head) = (index / (heads * tokens), index / tokens % heads);
            kernels::hide(&cuts[row], first + index % tokens, head, penalties);
        }
        scores = scores.broadcast_add(&Tensor::from_vec(penalties, (batch, heads, tokens, seen), &device)?)?;
    }
    Ok(scores)
}

/// The weights of one new token over `cache` and itself in `layer`, a line for each head. `cuts` has one row.
pub fn last_token_attention(
    qkv: &Tensor,
    heads: Heads,
    cache: &KvCache,
    layer: usize,
    cuts: &[Vec<Cut>],
) -> Result<Tensor> {
    let mut pieces = cache.segments().iter().map(|segment| segment.get(layer)).collect::<Result<Vec<_>, _>>()?;
    pieces.push(qkv.narrow(1, heads.query_width(), heads.key_value_width())?);
    let keys = KeysAndValues::split(&Tensor::cat(&pieces, 0)?.unsqueeze(0)?, heads)?.keys.to_dtype(DType::F32)?;
    let scores = masked(scores(&queries(&qkv.unsqueeze(0)?, heads)?, &keys, heads)?, cache.tokens(), cuts)?;
    Ok(softmax_last_dim(&scores)?.reshape((heads.query, ()))?)
}
