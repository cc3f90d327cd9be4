//! Gives an operation a backward pass in candle's autograd, on any device.
//!
//! candle would also compute and keep the gradient of every frozen weight, and has none for its fused kernels or ours.

use crate::error::Result;
use candle_core::backend::BackendStorage;
use candle_core::{CpuStorage, CudaStorage, CustomOp3, Layout, MetalStorage, Shape, Storage, Tensor, Var, bail};
use std::sync::{Mutex, PoisonError};

type Gradients = (Option<Tensor>, Option<Tensor>, Option<Tensor>);

/// A node whose value is known already.
struct Node<F> {
    /// Taken by the forward pass, so that the graph holds the value once.
    result: Mutex<Option<Tensor>>,
    has_summand: [bool; 2],
    backward: F,
}

macro_rules! copy_result {
    ($method:ident, $variant:ident, $storage:ty) => {
        fn $method(
            &self,
            _: &$storage,
            _: &Layout,
            _: &$storage,
            _: &Layout,
            _: &$storage,
            _: &Layout,
        ) -> candle_core::Result<($storage, Shape)> {
            let taken = self.result.lock().unwrap_or_else(PoisonError::into_inner).take();
            let Some(result) = taken else { bail!("a node of the graph was computed twice") };
            let (storage, layout) = result.storage_and_layout();
            match &*storage {
                Storage::$variant(own) if layout.start_offset() == 0 => {
                    Ok((own.try_clone(layout)?, layout.shape().clone()))
                }
                _ => bail!("a node of the graph got a view, or a tensor of another device"),
            }
        }
    };
}

impl<F: Fn(&Tensor, &Tensor) -> Result<Tensor>> CustomOp3 for Node<F> {
    fn name(&self) -> &'static str {
        "with_backward"
    }

    copy_result!(cpu_fwd, Cpu, CpuStorage);
    copy_result!(cuda_fwd, Cuda, CudaStorage);
    copy_result!(metal_fwd, Metal, MetalStorage);

    fn bwd(
        &self,
        input: &Tensor,
        first: &Tensor,
        second: &Tensor,
        _: &Tensor,
        gradient: &Tensor,
    ) -> candle_core::Result<Gradients> {
        let gradient = gradient.contiguous()?;
        let of_input = || {
            let own = (self.backward)(&input.detach(), &gradient).map_err(candle_core::Error::msg)?;
            own.to_dtype(input.dtype())
        };
        let of_summand = |index: usize, summand: &Tensor| {
            (self.has_summand[index] && summand.track_op()).then(|| gradient.to_dtype(summand.dtype())).transpose()
        };
        Ok((input.track_op().then(of_input).transpose()?, of_summand(0, first)?, of_summand(1, second)?))
    }
}

/// `result` is a function of `input`, plus the `summands`, and was computed from their detached forms. `backward` gets
/// the input and the result's gradient, and gives the input's.
pub fn with_backward(
    result: Tensor,
    input: &Tensor,
    summands: [Option<&Tensor>; 2],
    backward: impl Fn(&Tensor, &Tensor) -> Result<Tensor> + Send + Sync + 'static,
) -> Result<Tensor> {
    let result = Mutex::new(Some(result.contiguous()?));
    let node = Node { result, has_summand: summands.map(|summand| summand.is_some()), backward };
    let [first, second] = summands.map(|summand| summand.unwrap_or(input));
    Ok(input.apply_op3(first, second, node)?)
}

/// The gradient of `input`, by running `forward` again in candle's ops. So what lies within it is kept for one layer only.
pub fn by_autograd(input: &Tensor, gradient: &Tensor, forward: impl Fn(&Tensor) -> Result<Tensor>) -> Result<Tensor> {
    let input = Var::from_tensor(input)?;
    let mut gradients = (forward(&input)? * gradient)?.backward()?;
    Ok(gradients.remove(&input).map_or_else(|| input.zeros_like(), Ok)?.detach())
}
