//! Joins each square of patches into one token of the decoder's width.

use super::config::{Generation, QwenVl};
use crate::compute::kernels::Grain;
use crate::compute::ops::{Mlp, Norm};
use crate::error::Result;
use crate::model::families::vit::load_projector;
use crate::model::weights::Scope;
use candle_core::Tensor;

pub struct Merger {
    norm: Norm,
    norm_width: usize,
    mlp: Mlp,
    joined_width: usize,
}

impl Merger {
    /// The norm is taken over `norm_width` values: those of a patch, or those of a token's patches.
    pub fn load(scope: &Scope, config: &QwenVl, text_width: usize, norm_width: usize) -> Result<Self> {
        let [norm, up, down] = match config.generation {
            Generation::Qwen2 | Generation::Qwen2_5 => ["ln_q", "mlp.0", "mlp.2"],
            Generation::Qwen3 => ["norm", "linear_fc1", "linear_fc2"],
        };
        let joined_width = config.block.width * config.spatial_merge_size.pow(2);
        Ok(Self {
            norm: scope.norm(norm, norm_width, 1e-6, config.generation != Generation::Qwen2_5)?,
            norm_width,
            mlp: load_projector(scope, [up, down], [joined_width, joined_width, text_width])?,
            joined_width,
        })
    }

    /// The patches of each token follow each other.
    pub fn forward(&self, patches: &Tensor) -> Result<Tensor> {
        let normed = self.norm.forward(&patches.reshape(((), self.norm_width))?)?;
        self.mlp.forward(&normed.reshape(((), self.joined_width))?, Grain::Fine, None)
    }
}
