//! The loss on the replies' tokens.

use super::packing::Aim;
use crate::compute::kernels::softmax;
use crate::compute::ops::with_backward;
use crate::error::Result;
use candle_core::Tensor;
use rayon::prelude::*;

/// Under this, the probability that a target leaves to its other tokens is rounding.
const SMALLEST_REST: f32 = 1e-5;

/// The divergence from `likely` to the softmax of `logits`, where all other tokens count as one. It leaves its gradient
/// in `logits`.
fn diverge(logits: &mut [f32], likely: &[(u32, f32)]) -> f32 {
    softmax(logits);
    let own = Vec::from_iter(likely.iter().map(|&(token, _)| std::mem::take(&mut logits[token as usize])));
    let own_rest = (logits.iter().map(|&value| f64::from(value)).sum::<f64>() as f32).max(f32::MIN_POSITIVE);
    let rest = Some(1.0 - likely.iter().map(|(_, wanted)| wanted).sum::<f32>()).filter(|&rest| rest >= SMALLEST_REST);
    let term = |wanted: f32, own: f32| wanted * (wanted.ln() - own.max(f32::MIN_POSITIVE).ln());
    let mut divergence = rest.map_or(0.0, |rest| term(rest, own_rest));
    let factor = 1.0 - rest.unwrap_or(0.0) / own_rest;
    logits.iter_mut().for_each(|value| *value *= factor);
    for (&(token, wanted), own) in likely.iter().zip(own) {
        divergence += term(wanted, own);
        logits[token as usize] = own - wanted;
    }
    divergence
}

/// The weighted sum of each aim's divergence from its row of `logits`. Columns beyond `vocabulary` are padding.
pub fn reply_loss(logits: &Tensor, aims: &[Aim], vocabulary: usize) -> Result<Tensor> {
    let mut values: Vec<f32> = logits.detach().flatten_all()?.to_vec1()?;
    let of_row = |(row, aim): (&mut [f32], &Aim)| {
        let (known, padding) = row.split_at_mut(vocabulary);
        let divergence = diverge(known, &aim.target.likely);
        known.iter_mut().for_each(|value| *value *= aim.weight);
        padding.fill(0.0);
        divergence * aim.weight
    };
    let losses: Vec<f32> = values.par_chunks_mut(logits.dim(1)?).zip(aims).map(of_row).collect();
    let of_logits = Tensor::from_vec(values, logits.shape(), logits.device())?;
    let loss = Tensor::new(losses.iter().sum::<f32>(), logits.device())?;
    with_backward(loss, logits, [None; 2], move |_, factor| Ok((&of_logits * f64::from(factor.to_scalar::<f32>()?))?))
}
