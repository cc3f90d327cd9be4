//! The keys and values of earlier tokens.

use crate::compute::backend::Backend;
use crate::error::Result;
use candle_core::Tensor;

/// Keys and values of one sequence, in immutable segments of `[layers, tokens, keys and values]`.
/// Cloning forks it and copies nothing.
#[derive(Clone, Default)]
pub struct KvCache {
    segments: Vec<Tensor>,
    tokens: usize,
}

impl KvCache {
    pub fn tokens(&self) -> usize {
        self.tokens
    }

    pub fn segments(&self) -> &[Tensor] {
        &self.segments
    }

    pub fn push(&mut self, segment: Tensor) {
        self.tokens += segment.dims()[1];
        self.segments.push(segment);
    }

    /// Forgets the last token.
    pub fn pop_token(&mut self) -> Result<()> {
        if let Some(last) = self.segments.pop().filter(|last| last.dims()[1] > 1) {
            self.segments.push(last.narrow(1, 0, last.dim(1)? - 1)?.contiguous()?);
        }
        self.tokens -= 1;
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
