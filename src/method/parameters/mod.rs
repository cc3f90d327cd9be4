//! The parameters of methods. Flags, Python's keywords, controls, sweeps, tuning and copied commands derive from `declared`.

pub mod declared;
pub mod domain;
pub mod layers;
pub mod values;
