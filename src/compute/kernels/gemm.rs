//! The matrix product under linear layers and attention. Kernel crates take no 16-bit weights, so this one is ours.
//!
//! The right operand is cut into panels of 16 columns, each stored row after row. Every output is summed in
//! order of depth, in one accumulator, whatever the blocking. `unsafe` drops bounds checks from the inner loop;
//! `Product::compute` checks the extents once.

use super::lanes::{Isa, Kernel, Lanes};
use half::{bf16, f16};

pub const PANEL: usize = 16;
/// Rows that share each load of the right operand.
pub const TILE_ROWS: usize = 6;

pub trait Weight: Copy + Default + Send + Sync {
    /// # Safety
    /// As for `Lanes`.
    unsafe fn load<V: Lanes>(from: *const Self) -> V;
}

macro_rules! weight {
    ($type:ty, $load:ident) => {
        impl Weight for $type {
            #[inline(always)]
            unsafe fn load<V: Lanes>(from: *const Self) -> V {
                // SAFETY: the caller's promise; the 16-bit types wrap a `u16`.
                unsafe { V::$load(from.cast()) }
            }
        }
    };
}
weight!(f32, load);
weight!(bf16, load_bf16);
weight!(f16, load_f16);

/// `out = left · right`, or `out += left · right`. Strides count values.
pub struct Product<'a, W> {
    pub left: &'a [f32],
    pub left_stride: usize,
    pub rows: usize,
    pub depth: usize,
    pub right: &'a [W],
    pub panel_stride: usize,
    pub panels: usize,
    pub out: &'a mut [f32],
    pub out_stride: usize,
    pub accumulate: bool,
}

impl<W: Weight> Product<'_, W> {
    pub fn compute(self, isa: Isa) {
        assert!(self.rows > 0 && self.panels > 0);
        assert!(self.left.len() >= (self.rows - 1) * self.left_stride + self.depth);
        assert!(self.right.len() >= (self.panels - 1) * self.panel_stride + self.depth * PANEL);
        assert!(self.out.len() >= (self.rows - 1) * self.out_stride + self.panels * PANEL);
        isa.run(Checked(self));
    }
}

struct Checked<'a, W>(Product<'a, W>);

impl<W: Weight> Kernel for Checked<'_, W> {
    #[inline(always)]
    unsafe fn run<V: Lanes>(mut self) {
        let mut panel = 0;
        while panel < self.0.panels {
            let left = self.0.panels - panel;
            // SAFETY: the panels are among those checked.
            panel +=
                unsafe { if V::WIDE && left >= 4 { self.columns::<V, 4>(panel) } else { self.columns::<V, 1>(panel) } };
        }
    }
}

impl<W: Weight> Checked<'_, W> {
    #[inline(always)]
    unsafe fn columns<V: Lanes, const PANELS: usize>(&mut self, panel: usize) -> usize {
        for row in (0..self.0.rows).step_by(TILE_ROWS) {
            // SAFETY: no tile has more rows than are left.
            unsafe {
                match self.0.rows - row {
                    1 => self.tile::<V, 1, PANELS>(row, panel),
                    2 => self.tile::<V, 2, PANELS>(row, panel),
                    3 => self.tile::<V, 3, PANELS>(row, panel),
                    4 => self.tile::<V, 4, PANELS>(row, panel),
                    5 => self.tile::<V, 5, PANELS>(row, panel),
                    _ => self.tile::<V, TILE_ROWS, PANELS>(row, panel),
                }
            }
        }
        PANELS
    }

    #[inline(always)]
    #[allow(clippy::needless_range_loop)] // Plain indices unroll into registers.
    unsafe fn tile<V: Lanes, const ROWS: usize, const PANELS: usize>(&mut self, row: usize, panel: usize) {
        let Product { left_stride, panel_stride, out_stride, depth, accumulate, .. } = self.0;
        // SAFETY: the tile lies within the extents that `compute` checked.
        unsafe {
            let left = self.0.left.as_ptr().add(row * left_stride);
            let right = self.0.right.as_ptr().add(panel * panel_stride);
            let out = self.0.out.as_mut_ptr().add(row * out_stride + panel * PANEL);
            let mut sums = [[V::splat(0.0); PANELS]; ROWS];
            if accumulate {
                for r in 0..ROWS {
                    for p in 0..PANELS {
                        sums[r][p] = V::load(out.add(r * out_stride + p * PANEL));
                    }
                }
            }
            // A closure would not inherit the instruction set.
            macro_rules! add_level {
                ($k:expr) => {
                    let mut weights = [V::splat(0.0); PANELS];
                    for p in 0..PANELS {
                        let from = right.add(p * panel_stride + $k * PANEL);
                        if size_of::<W>() == 2 {
                            prefetch(from.wrapping_add(PREFETCH_DISTANCE));
                        }
                        weights[p] = W::load(from);
                    }
                    for r in 0..ROWS {
                        let value = V::splat(*left.add(r * left_stride + $k));
                        for p in 0..PANELS {
                            sums[r][p] = sums[r][p].add_product(value, weights[p]);
                        }
                    }
                };
            }
            // A narrow tile has so few products that the loop's own instructions count.
            let unrolled = if V::WIDE { 0 } else { depth / 4 * 4 };
            for k in 0..unrolled / 4 {
                add_level!(4 * k);
                add_level!(4 * k + 1);
                add_level!(4 * k + 2);
                add_level!(4 * k + 3);
            }
            for k in unrolled..depth {
                add_level!(k);
            }
            for r in 0..ROWS {
                for p in 0..PANELS {
                    sums[r][p].store(out.add(r * out_stride + p * PANEL));
                }
            }
        }
    }
}

/// 16-bit weights come straight from memory, and hardware prefetching stops at each page.
const PREFETCH_DISTANCE: usize = 1024;

#[inline(always)]
pub fn prefetch<W>(address: *const W) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, whatever the address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    let _ = address;
}

/// Converts whole panel rows to f32.
pub fn widen<W: Weight>(isa: Isa, from: &[W], to: &mut [f32]) {
    struct Widen<'a, W>(&'a [W], &'a mut [f32]);
    impl<W: Weight> Kernel for Widen<'_, W> {
        #[inline(always)]
        unsafe fn run<V: Lanes>(self) {
            for (from, to) in self.0.chunks_exact(PANEL).zip(self.1.chunks_exact_mut(PANEL)) {
                prefetch(from.as_ptr().wrapping_add(PREFETCH_DISTANCE));
                // SAFETY: both chunks hold 16 values.
                unsafe { W::load::<V>(from.as_ptr()).store(to.as_mut_ptr()) }
            }
        }
    }
    isa.run(Widen(from, to));
}
