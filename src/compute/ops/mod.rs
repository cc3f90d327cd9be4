//! The operations that models are built from. Each has two forms: our kernels behind a candle custom op on the
//! CPU, and candle's own ops for GPUs. Activations are always `[tokens, width]`.

mod attention;
mod custom;
mod kv_cache;
mod layers;
mod rotary;
#[cfg(test)]
mod tests;

pub use attention::{Causal, attend, last_token_attention};
pub use kv_cache::{KvCache, Past};
pub use layers::{Linear, Mlp, Norm};
pub use rotary::{Rotation, frequencies};
