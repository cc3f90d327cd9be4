//! Rotary position embedding, for every decoder and for Qwen's towers.

use super::backward::with_backward;
use super::custom::{Borrowed, custom_op};
use crate::compute::backend::Backend;
use crate::compute::kernels;
use crate::compute::kernels::Heads;
use crate::error::Result;
use candle_core::{DType, Tensor};

/// The `size / 2` frequencies of a head, in f32 as transformers computes them.
pub fn frequencies(theta: f64, size: usize) -> Vec<f32> {
    (0..size / 2).map(|index| (theta as f32).powf((2 * index) as f32 / size as f32).recip()).collect()
}

/// Cosines and sines for a batch of tokens, in f32 whatever the weights' type.
pub struct Rotation {
    cos: Tensor,
    sin: Tensor,
    heads: Heads,
    tuned: bool,
}

impl Rotation {
    /// `angles` has half a head's size for each token.
    pub fn new(backend: &Backend, angles: &[f32], heads: Heads) -> Result<Self> {
        let shape = (angles.len() / (heads.size / 2), heads.size / 2);
        let table =
            |wave: fn(f32) -> f32| Tensor::from_vec(angles.iter().copied().map(wave).collect(), shape, &backend.device);
        Ok(Self { cos: table(f32::cos)?, sin: table(f32::sin)?, heads, tuned: backend.isa.is_some() })
    }

    /// Rotates the queries and keys of `qkv`.
    pub fn apply(&self, qkv: &Tensor) -> Result<Tensor> {
        if qkv.track_op() {
            let back = Self { cos: self.cos.clone(), sin: self.sin.neg()?, ..*self };
            return with_backward(self.apply(&qkv.detach())?, qkv, [None; 2], move |_, gradient| back.apply(gradient));
        }
        let rotated = self.heads.query + self.heads.key_value;
        let size = self.heads.size;
        if self.tuned {
            let cos = Borrowed::new(&self.cos)?;
            let sin = Borrowed::new(&self.sin)?;
            return custom_op("rotate", qkv, self.heads.width(), |qkv| {
                kernels::rotate(qkv, &cos, &sin, size / 2, rotated)
            });
        }
        let tokens = qkv.dim(0)?;
        let front = qkv.narrow(1, 0, rotated * size)?.to_dtype(DType::F32)?.reshape((1, tokens, rotated, size))?;
        let front = candle_nn::rotary_emb::rope_thd(&front.contiguous()?, &self.cos, &self.sin)?;
        let values = qkv.narrow(1, rotated * size, self.heads.key_value * size)?.contiguous()?;
        Ok(Tensor::cat(&[front.reshape((tokens, ()))?.to_dtype(qkv.dtype())?, values], 1)?)
    }
}
