//! Results of many runs: L and C, the matrix, sweeps and the controls.

pub mod controls;
pub mod leakage;
pub mod matrix;
pub mod study;
pub mod sweep;
