//! What views read of the results.

pub mod answers;
pub mod pairs;
pub mod reading;
