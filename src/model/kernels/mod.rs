//! The CPU's kernels, on slices. `ops` puts them behind candle custom ops.
//!
//! A row's result never depends on the other rows of its batch or on the number of threads. That is why cached and
//! fresh results are equal to the bit.

mod attention;
mod gemm;
mod lanes;
mod packed;
mod rows;

pub use attention::{Heads, Sequence, attend};
pub use lanes::Isa;
pub use packed::{Epilogue, PackedMatrix, Values};
pub use rows::{Activation, gate, normalise, rotate};

use std::cell::RefCell;

/// A row-major result whose tasks each write a block of their own.
struct SharedOutput {
    start: *mut f32,
    length: usize,
}

// SAFETY: threads only reach the buffer through `write`, whose callers keep their ranges apart.
unsafe impl Sync for SharedOutput {}

impl SharedOutput {
    /// The buffer is not cleared first, since one thread would do that while the others wait.
    ///
    /// # Safety
    /// `fill` must write every value.
    unsafe fn collect(length: usize, fill: impl FnOnce(&Self)) -> Vec<f32> {
        let mut values = Vec::with_capacity(length);
        fill(&Self { start: values.as_mut_ptr(), length });
        // SAFETY: the caller's promise.
        unsafe { values.set_len(length) };
        values
    }

    /// # Safety
    /// No other thread may write the same range. (Blocks of columns cannot be split off a slice.)
    unsafe fn write(&self, offset: usize, values: &[f32]) {
        assert!(offset + values.len() <= self.length);
        // SAFETY: in bounds by the assertion, and exclusive by the caller's promise.
        unsafe { self.start.add(offset).copy_from_nonoverlapping(values.as_ptr(), values.len()) }
    }
}

/// Lends this thread's reusable buffer, aligned to a cache line and with stale contents. `work` must not spawn tasks.
fn with_scratch<T>(length: usize, work: impl FnOnce(&mut [f32]) -> T) -> T {
    thread_local!(static SCRATCH: RefCell<Vec<f32>> = const { RefCell::new(Vec::new()) });
    SCRATCH.with_borrow_mut(|scratch| {
        if scratch.len() < length + gemm::PANEL {
            scratch.resize(length + gemm::PANEL, 0.0);
        }
        work(aligned(scratch, length))
    })
}

/// `length` values that start on a cache line, from a buffer with one panel to spare.
fn aligned(buffer: &mut [f32], length: usize) -> &mut [f32] {
    let skip = buffer.as_ptr().align_offset(64).min(gemm::PANEL);
    &mut buffer[skip..skip + length]
}
