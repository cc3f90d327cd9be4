//! candle's errors as ours.

use crate::error::Error;

impl From<candle_core::Error> for Error {
    fn from(error: candle_core::Error) -> Self {
        let cause = without_backtrace(error);
        if is_out_of_memory(&cause) { Self::OutOfMemory } else { Self::Failed(format!("the model failed: {cause}")) }
    }
}

pub fn without_backtrace(mut error: candle_core::Error) -> candle_core::Error {
    while let candle_core::Error::WithBacktrace { inner, .. } = error {
        error = *inner;
    }
    error
}

fn is_out_of_memory(error: &candle_core::Error) -> bool {
    match error {
        #[cfg(feature = "cuda")]
        candle_core::Error::Cuda(cause) => {
            use candle_core::cuda::CudaError;
            use candle_core::cuda::cudarc::{cublas::sys::cublasStatus_t, driver::sys::CUresult};
            match cause.downcast_ref() {
                Some(CudaError::Cuda(driver) | CudaError::Load { cuda: driver, .. }) => {
                    driver.0 == CUresult::CUDA_ERROR_OUT_OF_MEMORY
                }
                Some(CudaError::Cublas(cublas)) => cublas.0 == cublasStatus_t::CUBLAS_STATUS_ALLOC_FAILED,
                _ => false,
            }
        }
        #[cfg(feature = "metal")]
        candle_core::Error::Metal(candle_core::MetalError::KernelError(cause)) => {
            matches!(cause, candle_metal_kernels::MetalKernelError::FailedToCreateResource(_))
        }
        _ => false,
    }
}

#[cfg(feature = "cuda")]
#[test]
#[ignore = "needs a GPU"]
fn a_tensor_that_no_gpu_can_hold_is_out_of_memory() {
    let device = candle_core::Device::new_cuda(0).unwrap();
    let failure = candle_core::Tensor::zeros(1usize << 42, candle_core::DType::F32, &device).unwrap_err();
    assert_eq!(Error::from(failure), Error::OutOfMemory);
}
