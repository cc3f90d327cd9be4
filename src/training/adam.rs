//! AdamW with a clipped gradient. candle's own keeps its moments private, so a run with it could not resume.

use crate::error::{Result, fail};
use candle_core::{Tensor, Var};
use std::collections::BTreeMap;

const BETAS: [f64; 2] = [0.9, 0.99];
const EPSILON: f64 = 1e-8;
const WEIGHT_DECAY: f64 = 0.01;
const LARGEST_NORM: f64 = 1.0;

pub struct Parameter {
    pub value: Var,
    /// The running means of the gradient and of its square.
    pub moments: [Tensor; 2],
}

pub type Parameters = BTreeMap<String, Parameter>;

impl Parameter {
    pub fn new(value: &Tensor) -> Result<Self> {
        Ok(Self { value: Var::from_tensor(value)?, moments: [value.zeros_like()?, value.zeros_like()?] })
    }

    fn update(&mut self, gradient: &Tensor, step: usize, rate: f64) -> Result<()> {
        let mut unbiased = Vec::new();
        for ((moment, beta), new) in self.moments.iter_mut().zip(BETAS).zip([gradient, &gradient.sqr()?]) {
            *moment = ((&*moment * beta)? + (new * (1.0 - beta))?)?;
            unbiased.push((&*moment / (1.0 - beta.powi(step as i32)))?);
        }
        let direction = (&unbiased[0] / (unbiased[1].sqrt()? + EPSILON)?)?;
        let decayed = (self.value.as_detached_tensor() * (1.0 - rate * WEIGHT_DECAY))?;
        Ok(self.value.set(&(decayed - (direction * rate)?)?)?)
    }
}

/// Takes step number `step`, from 1. Nothing changes if it fails on the gradients.
pub fn update(parameters: &mut Parameters, gradients: &BTreeMap<String, Tensor>, step: usize, rate: f64) -> Result<()> {
    let squares = gradients.values().map(|gradient| gradient.sqr()?.sum_all()).collect::<Result<Vec<_>, _>>()?;
    let norm = f64::from(Tensor::stack(&squares, 0)?.sum_all()?.to_scalar::<f32>()?).sqrt();
    if !norm.is_finite() {
        fail!(
            "the gradient of step {step} is not finite; the model's weights may be damaged, or overflow in f16 (set \
             LEAKSCOPE_GPU_DTYPE=f32)"
        );
    }
    let clipping = (LARGEST_NORM / (norm + 1e-6)).min(1.0);
    parameters.iter_mut().try_for_each(|(name, own)| own.update(&(&gradients[name] * clipping)?, step, rate))
}
