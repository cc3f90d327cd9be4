//! The CPU's kernels, on slices. `ops` puts them behind candle custom ops.
//!
//! A row's result never depends on the other rows of its batch or on the number of threads. That is why cached and
//! fresh results are equal to the bit.

mod attention;
mod attention_backward;
mod blocks;
mod buffers;
mod dots;
mod epilogue;
mod gemm;
mod integer_gemm;
mod lanes;
mod packed;
mod quantised;
mod rows;
#[cfg(test)]
mod tests;
mod values;

pub use attention::{Cut, Heads, Reach, Sequence, attend, hide};
pub use attention_backward::attend_backward;
pub use blocks::Grain;
pub use dots::DotIsa;
pub use epilogue::Epilogue;
pub use lanes::Isa;
pub use packed::PackedMatrix;
pub use quantised::QuantisedMatrix;
pub use rows::{Activation, gate, normalise, normalise_backward, rotate, silu_gate_backward, softmax};
pub use values::Values;
