//! The scores of a pair of images: L and C. See docs/leakage.md.

pub mod caption;
pub mod doubts;
pub mod leak;
pub mod matrix;
pub mod measured;
pub mod probe;
pub mod similarity;
