//! The keys and values of earlier tokens.

use crate::error::Result;
use candle_core::Tensor;

pub fn size_bytes(tensor: &Tensor) -> usize {
    tensor.elem_count() * tensor.dtype().size_in_bytes()
}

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
}
