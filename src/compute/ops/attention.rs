//! Attention, in both forms.

use super::custom::{Borrowed, custom_op};
use super::kv_cache::{KvCache, Past};
use crate::compute::backend::Backend;
use crate::compute::kernels;
use crate::compute::kernels::{Cut, Heads, Reach, Sequence};
use crate::error::Result;
use candle_core::{DType, Tensor};
use candle_nn::ops::softmax_last_dim;

/// Bounds the score matrices of candle's ops.
const MAX_SCORES: usize = 1 << 26;

/// What a decoder's layer attends to beside the new tokens.
pub struct Causal<'a> {
    pub past: &'a Past<'a>,
    pub layer: usize,
    /// For each row.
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
    let Some(isa) = backend.isa else {
        return attend_plainly(qkv, heads, lengths, causal);
    };
    let (caches, layer) = match causal {
        Some(Causal { past: Past::Segments(caches), layer, .. }) => (*caches, *layer),
        _ => (&[][..], 0),
    };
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

fn attend_plainly(qkv: &Tensor, heads: Heads, lengths: &[usize], causal: Option<&Causal>) -> Result<Tensor> {
    let mut outputs = Vec::new();
    let mut start = 0;
    for equal in lengths.chunk_by(|a, b| a == b) {
        let batch = equal.len();
        let tokens = equal[0];
        let qkv = qkv.narrow(0, start, batch * tokens)?.reshape((batch, tokens, ()))?;
        let mut keys_and_values = qkv.narrow(2, heads.query_width(), heads.key_value_width())?.contiguous()?;
        if let Some(Causal { past: Past::Stacked(Some(past)), layer, .. }) = causal {
            keys_and_values = Tensor::cat(&[past.get(*layer)?, keys_and_values], 1)?;
        }
        let seen = keys_and_values.dim(1)?;
        let (keys, values) = split_heads(&keys_and_values, heads)?;
        let block = (MAX_SCORES / (batch * heads.query * seen)).max(1);
        let mut blocks = Vec::new();
        for first in (0..tokens).step_by(block) {
            let count = block.min(tokens - first);
            let mut scores = scores(&qkv.narrow(1, first, count)?, &keys, heads)?;
            if let Some(causal) = causal {
                scores = masked(scores, seen - tokens + first, causal.cuts)?;
            }
            let weights = softmax_last_dim(&scores)?.reshape((batch, heads.key_value, (), seen))?;
            let mixed = weights.to_dtype(values.dtype())?.matmul(&values)?;
            blocks.push(mixed.reshape((batch, heads.query, count, heads.size))?.transpose(1, 2)?.contiguous()?);
        }
        outputs.push(Tensor::cat(&blocks, 1)?.reshape((batch * tokens, ()))?);
        start += batch * tokens;
    }
    Ok(Tensor::cat(&outputs, 0)?)
}

/// `[batch, tokens, keys and values]` to keys and values of `[batch, heads, tokens, size]`.
fn split_heads(keys_and_values: &Tensor, heads: Heads) -> Result<(Tensor, Tensor)> {
    let (batch, tokens, _) = keys_and_values.dims3()?;
    let both = keys_and_values.reshape((batch, tokens, (), heads.size))?.transpose(1, 2)?;
    let half = |first| both.narrow(1, first, heads.key_value)?.contiguous();
    Ok((half(0)?, half(heads.key_value)?))
}

/// f32 `[batch, query heads, tokens, keys]`.
fn scores(qkv: &Tensor, keys: &Tensor, heads: Heads) -> Result<Tensor> {
    let (batch, tokens, _) = qkv.dims3()?;
    let queries = qkv.narrow(2, 0, heads.query_width())?.reshape((batch, tokens, heads.query, heads.size))?;
    let queries = queries.transpose(1, 2)?.contiguous()?.reshape((batch, heads.key_value, (), heads.size))?;
    let scores = (queries.matmul(&keys.t()?)?.to_dtype(DType::F32)? * f64::from(heads.scale()))?;
    Ok(scores.reshape((batch, heads.query, tokens, ()))?)
}

/// Hides the future, and what each row's `cuts` name, from the tokens that start at the place `first`.
fn masked(mut scores: Tensor, first: usize, cuts: &[Vec<Cut>]) -> Result<Tensor> {
    let (batch, _, tokens, seen) = scores.dims4()?;
    let device = scores.device().clone();
    if first + 1 < seen {
        let places = |start: usize, end: usize| Tensor::arange(start as u32, end as u32, &device);
        let future = places(0, seen)?.unsqueeze(0)?.broadcast_gt(&places(first, first + tokens)?.unsqueeze(1)?)?;
        scores = scores.broadcast_add(&(future.to_dtype(DType::F32)? * -1e30)?)?;
    }
    if cuts.iter().any(|cuts| !cuts.is_empty()) {
        let mut penalties = vec![0.0; batch * tokens * seen];
        for (index, penalties) in penalties.chunks_mut(seen).enumerate() {
            kernels::hide(&cuts[index / tokens], first + index % tokens, penalties);
        }
        scores = scores.broadcast_add(&Tensor::from_vec(penalties, (batch, 1, tokens, seen), &device)?)?;
    }
    Ok(scores)
}

/// The weights of one new token over `cache` and itself in `layer`, averaged over the heads. `cuts` has one row.
pub fn last_token_attention(
    qkv: &Tensor,
    heads: Heads,
    cache: &KvCache,
    layer: usize,
    cuts: &[Vec<Cut>],
) -> Result<Tensor> {
    let mut pieces = cache.segments().iter().map(|segment| segment.get(layer)).collect::<Result<Vec<_>, _>>()?;
    pieces.push(qkv.narrow(1, heads.query_width(), heads.key_value_width())?);
    let (keys, _) = split_heads(&Tensor::cat(&pieces, 0)?.unsqueeze(0)?, heads)?;
    let scores = masked(scores(&qkv.unsqueeze(0)?, &keys, heads)?, cache.tokens(), cuts)?;
    Ok(softmax_last_dim(&scores)?.reshape((heads.query, ()))?.mean(0)?)
}
