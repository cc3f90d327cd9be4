//! The CPU's kernels, on slices. `ops` puts them behind candle custom ops.
//!
//! A row's result never depends on the other rows of its batch or on the number of threads. That is why cached and
//! fresh results are equal to the bit.

mod attention;
mod buffers;
mod gemm;
mod lanes;
mod packed;
mod rows;

pub use attention::{Cut, Heads, Reach, Sequence, attend, hide};
pub use lanes::Isa;
pub use packed::{Epilogue, PackedMatrix, Values};
pub use rows::{Activation, gate, normalise, rotate};
