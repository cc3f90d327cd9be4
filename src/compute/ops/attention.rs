//! Attention, and the key-value cache that it reads.

use candle_core::{DType, Tensor};
use crate::compute::kernels;
use crate::compute::backend::Backend;
use crate::compute::kernels::{Heads, Sequence};
use crate::error::Result;
use super::custom::{Borrowed, custom_op};

/// Bounds the score matrices of candle's ops.
const MAX_SCORES: usize = 1 << 26;

/// Keys and values of one sequence, in immutable segments of `[layers, tokens, keys and values]`.
/// Cloning forks it and copies nothing.
#[derive(Clone, Default)]
pub struct KvCache {
    segments: Vec<Tensor>,
}

impl KvCache {
    pub fn push(&mut self, segment: Tensor) {
        self.segments.push(segment);
    }

    /// Forgets the last token.
    pub fn pop_token(&mut self) -> Result<()> {
        if let Some(last) = self.segments.pop().filter(|last| last.dims()[1] > 1) {
            self.push(last.narrow(1, 0, last.dim(1)? - 1)?.contiguous()?);
        }
        Ok(())
    }

    /// One segment for all, which spares a GPU many small copies in each later step.
    pub fn compact(&mut self) -> Result<()> {
        if self.segments.len() > 1 {
            self.segments = vec![Tensor::cat(&self.segments, 1)?];
        }
        Ok(())
    }
}

/// The caches of a batch, all of one length, in the form that the back end reads.
pub enum Past<'a> {
    Segments(&'a [KvCache]),
    /// `[layers, batch, tokens, keys and values]`; `None` before the first token.
    Stacked(Option<Tensor>),
}

impl<'a> Past<'a> {
    pub fn new(backend: &Backend, caches: &'a [KvCache]) -> Result<Self> {
        if backend.isa.is_some() {
            return Ok(Self::Segments(caches));
        }
        if caches[0].segments.is_empty() {
            return Ok(Self::Stacked(None));
        }
        let whole = caches.iter().map(|cache| Tensor::cat(&cache.segments, 1));
        Ok(Self::Stacked(Some(Tensor::stack(&whole.collect::<Result<Vec<_>, _>>()?, 1)?)))
    }
}

/// Attention within each run of `lengths` tokens. With a `past` and its layer, run i continues cache i and is causal.
pub fn attend(
    backend: &Backend,
    qkv: &Tensor,
    heads: Heads,
    lengths: &[usize],
    past: Option<(&Past, usize)>,
) -> Result<Tensor> {
    let Some(isa) = backend.isa else {
        return attend_plainly(qkv, heads, lengths, past);
    };
    let (caches, layer) = match past {
        Some((Past::Segments(caches), layer)) => (*caches, layer),
        _ => (&[][..], 0),
    };
    let borrowed = caches.iter().map(|cache| cache.segments.iter().map(Borrowed::new).collect());
    let borrowed: Vec<Vec<Borrowed>> = borrowed.collect::<Result<_>>()?;
    custom_op("attention", qkv, heads.query_width(), |mut rest| {
        let mut sequences = Vec::new();
        for (index, length) in lengths.iter().enumerate() {
            let segments = caches.get(index).into_iter().flat_map(|cache| cache.segments.iter().zip(&borrowed[index]));
            let past = segments.map(|(segment, values)| {
                let size = values.len() / segment.dims()[0];
                &values[layer * size..][..size]
            });
            let new;
            (new, rest) = rest.split_at(length * heads.width());
            sequences.push(Sequence { past: past.collect(), new });
        }
        kernels::attend(isa, &sequences, heads, past.is_some())
    })
}

fn attend_plainly(qkv: &Tensor, heads: Heads, lengths: &[usize], past: Option<(&Past, usize)>) -> Result<Tensor> {
    let (mut outputs, mut start) = (Vec::new(), 0);
    for equal in lengths.chunk_by(|a, b| a == b) {
        let (batch, tokens) = (equal.len(), equal[0]);
        let qkv = qkv.narrow(0, start, batch * tokens)?.reshape((batch, tokens, ()))?;
        let mut keys_and_values = qkv.narrow(2, heads.query_width(), heads.key_value_width())?.contiguous()?;
        if let Some((Past::Stacked(Some(past)), layer)) = past {
            keys_and_values = Tensor::cat(&[past.get(layer)?, keys_and_values], 1)?;
        }
        let seen = keys_and_values.dim(1)?;
        let (keys, values) = split_heads(&keys_and_values, heads)?;
        let block = (MAX_SCORES / (batch * heads.query * seen)).max(1);
        let mut blocks = Vec::new();
        for first in (0..tokens).step_by(block) {
            let count = block.min(tokens - first);
            let first_position = Some(seen - tokens + first).filter(|_| past.is_some() && tokens > 1);
            let weights = attention_weights(&qkv.narrow(1, first, count)?, &keys, heads, first_position)?;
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

/// f32 `[batch, key-value heads, their query heads × tokens, keys]`, causal from `first_position` if given.
fn attention_weights(qkv: &Tensor, keys: &Tensor, heads: Heads, first_position: Option<usize>) -> Result<Tensor> {
    let ((batch, tokens, _), seen) = (qkv.dims3()?, keys.dim(2)?);
    let queries = qkv.narrow(2, 0, heads.query_width())?.reshape((batch, tokens, heads.query, heads.size))?;
    let queries = queries.transpose(1, 2)?.contiguous()?.reshape((batch, heads.key_value, (), heads.size))?;
    let mut scores = (queries.matmul(&keys.t()?)?.to_dtype(DType::F32)? * f64::from(heads.scale()))?;
    if let Some(first) = first_position {
        let positions = |start: usize, end: usize| Tensor::arange(start as u32, end as u32, qkv.device());
        let future =
            positions(0, seen)?.unsqueeze(0)?.broadcast_gt(&positions(first, first + tokens)?.unsqueeze(1)?)?;
        let penalty = (future.to_dtype(DType::F32)? * -1e30)?;
        scores = scores.reshape(((), tokens, seen))?.broadcast_add(&penalty)?.reshape(scores.shape())?;
    }
    Ok(candle_nn::ops::softmax_last_dim(&scores)?)
}

/// The weights of one new token over `cache` and itself in `layer`, averaged over the heads.
pub fn last_token_attention(qkv: &Tensor, heads: Heads, cache: &KvCache, layer: usize) -> Result<Tensor> {
    let mut pieces = cache.segments.iter().map(|segment| segment.get(layer)).collect::<Result<Vec<_>, _>>()?;
    pieces.push(qkv.narrow(1, heads.query_width(), heads.key_value_width())?);
    let (keys, _) = split_heads(&Tensor::cat(&pieces, 0)?.unsqueeze(0)?, heads)?;
    Ok(attention_weights(&qkv.unsqueeze(0)?, &keys, heads, None)?.reshape((heads.query, ()))?.mean(0)?)
}
