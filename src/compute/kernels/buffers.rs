//! The output that tasks share, and the scratch space that each thread reuses.

use super::gemm::PANEL;
use std::cell::RefCell;

/// A row-major result whose tasks each write a block of their own.
pub struct SharedOutput {
    pub start: *mut f32,
    pub length: usize,
}

// SAFETY: threads only reach the buffer through `write`, whose callers keep their ranges apart.
unsafe impl Sync for SharedOutput {}

impl SharedOutput {
    /// The buffer is not cleared first, since one thread would do that while the others wait.
    ///
    /// # Safety
    /// `fill` must write every value.
    pub unsafe fn collect(length: usize, fill: impl FnOnce(&Self)) -> Vec<f32> {
        let mut values = Vec::with_capacity(length);
        fill(&Self { start: values.as_mut_ptr(), length });
        // SAFETY: the caller's promise.
        unsafe { values.set_len(length) };
        values
    }

    /// # Safety
    /// No other thread may write the same range. (Blocks of columns cannot be split off a slice.)
    pub unsafe fn write(&self, offset: usize, values: &[f32]) {
        assert!(offset + values.len() <= self.length);
        // SAFETY: in bounds by the assertion, and exclusive by the caller's promise.
        unsafe { self.start.add(offset).copy_from_nonoverlapping(values.as_ptr(), values.len()) }
    }
}

/// Lends this thread's reusable buffer, aligned to a cache line and with stale contents. `work` must not spawn tasks.
pub fn with_scratch<T>(length: usize, work: impl FnOnce(&mut [f32]) -> T) -> T {
    thread_local!(static SCRATCH: RefCell<Vec<f32>> = const { RefCell::new(Vec::new()) });
    SCRATCH.with_borrow_mut(|scratch| {
        if scratch.len() < length + PANEL {
            scratch.resize(length + PANEL, 0.0);
        }
        work(aligned(scratch, length))
    })
}

/// `length` values that start on a cache line, from a buffer with one panel to spare.
pub fn aligned(buffer: &mut [f32], length: usize) -> &mut [f32] {
    let skip = buffer.as_ptr().align_offset(64).min(PANEL);
    &mut buffer[skip..skip + length]
}
