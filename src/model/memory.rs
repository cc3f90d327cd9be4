//! Whether a model fits.

use crate::error::{Result, fail};
use crate::system::format_bytes;

/// Room for activations and caches beside the weights.
const WORKING_BYTES: u64 = 500_000_000;

pub fn memory_need_bytes(weight_bytes: u64) -> u64 {
    weight_bytes + weight_bytes / 10 + WORKING_BYTES.min(weight_bytes)
}

pub fn check_fits(name: &str, weight_bytes: u64, free_bytes: u64) -> Result<()> {
    let need = memory_need_bytes(weight_bytes);
    if need > free_bytes {
        let need = format_bytes(need);
        let free = format_bytes(free_bytes);
        fail!(
            "{name} needs about {need} of memory, and {free} is free; close other programs or choose a smaller model"
        );
    }
    Ok(())
}
