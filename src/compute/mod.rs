//! Back ends, kernels and ops. They know nothing of checkpoints.

mod backend;
mod failure;
pub mod kernels;
pub mod ops;

pub use backend::{Backend, DeviceChoice};
