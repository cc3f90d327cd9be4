//! Puts a kernel behind a candle custom op.

use crate::error::Result;
use candle_core::{CpuStorage, CustomOp1, Layout, Shape, Storage, Tensor};
use std::ops::{Deref, Range};

fn contiguous_range(layout: &Layout) -> candle_core::Result<Range<usize>> {
    match layout.contiguous_offsets() {
        Some((start, end)) => Ok(start..end),
        None => candle_core::bail!("a CPU kernel was given a strided tensor"),
    }
}

/// Runs `kernel` on the values of `input` as a custom op that gives rows of `width`.
pub fn custom_op(
    name: &'static str,
    input: &Tensor,
    width: usize,
    kernel: impl Fn(&[f32]) -> Vec<f32>,
) -> Result<Tensor> {
    struct Op<F>(&'static str, usize, F);
    impl<F: Fn(&[f32]) -> Vec<f32>> CustomOp1 for Op<F> {
        fn name(&self) -> &'static str {
            self.0
        }

        fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> candle_core::Result<(CpuStorage, Shape)> {
            let values = self.2(&storage.as_slice()?[contiguous_range(layout)?]);
            let shape = (values.len() / self.1, self.1).into();
            Ok((CpuStorage::F32(values), shape))
        }
    }
    Ok(input.contiguous()?.apply_op1_no_bwd(&Op(name, width, kernel))?)
}

/// The values of a contiguous f32 tensor on the CPU, without a copy: a custom op's further operands.
pub struct Borrowed<'a> {
    storage: Box<dyn Deref<Target = Storage> + 'a>,
    range: Range<usize>,
}

impl<'a> Borrowed<'a> {
    pub fn new(tensor: &'a Tensor) -> Result<Self> {
        let (storage, layout) = tensor.storage_and_layout();
        Ok(Self { storage: Box::new(storage), range: contiguous_range(layout)? })
    }

    pub fn optional(tensor: Option<&'a Tensor>) -> Result<Option<Self>> {
        tensor.map(Self::new).transpose()
    }
}

impl Deref for Borrowed<'_> {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        match &**self.storage {
            Storage::Cpu(CpuStorage::F32(values)) => &values[self.range.clone()],
            _ => unreachable!("the CPU back end keeps every tensor in f32"),
        }
    }
}
