//! Back ends, kernels and ops. They know nothing of checkpoints.

mod backend;
pub mod kernels;
pub mod ops;

pub use backend::{Backend, DeviceChoice};
