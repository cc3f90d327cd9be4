//! A GPU's own attention kernels. They keep their scores in f32, and take no cuts.

use super::batched_cache::KeysAndValues;
use crate::compute::backend::Backend;
use crate::compute::kernels::Heads;
use crate::error::Result;
use candle_core::Tensor;

/// Whether there is a kernel for `tokens` queries of these heads.
pub fn has_fused_kernel(backend: &Backend, heads: Heads, tokens: usize) -> bool {
    let takes_size = match heads.size {
        32 | 64 | 96 | 128 => true,
        // Metal's kernel for a single query lacks these.
        72 | 80 => tokens > 1 || backend.device.is_cuda(),
        _ => false,
    };
    backend.fuses_attention && takes_size
}

/// `queries` and the result are `[rows, tokens, heads, size]`. A causal mask ends with the last key.
pub fn attend_fused(queries: &Tensor, seen: &KeysAndValues, scale: f32, is_causal: bool) -> Result<Tensor> {
    let KeysAndValues { keys, values } = seen;
    #[cfg(feature = "flash-attn")]
    if queries.device().is_cuda() {
        let [keys, values] = [keys.transpose(1, 2)?, values.transpose(1, 2)?];
        return Ok(candle_flash_attn::flash_attn(queries, &keys, &values, scale, is_causal)?);
    }
    const NO_SOFT_CAP: f32 = 1.0;
    let queries = queries.transpose(1, 2)?.contiguous()?;
    Ok(candle_nn::ops::sdpa(&queries, keys, values, None, is_causal, scale, NO_SOFT_CAP)?.transpose(1, 2)?)
}
