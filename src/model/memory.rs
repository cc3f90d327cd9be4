//! Whether a model fits.

use crate::compute::kernels::QuantisedMatrix;
use crate::compute::{Backend, Precision};
use crate::error::{Result, fail};
use crate::system::format_bytes;

/// Room for activations and caches beside the weights.
const WORKING_BYTES: u64 = 500_000_000;
pub const OVERRIDE_ADVICE: &str = "To try anyway, give --no-memory-check, or untick the check in the model menu";

/// The memory that a model may take.
#[derive(Debug, Clone, Copy)]
pub struct Room {
    pub free_bytes: u64,
    /// The output head is kept a second time, in f32, as candle's ops need.
    pub has_f32_head: bool,
    pub precision: Precision,
}

impl Room {
    pub fn on(backend: &Backend) -> Self {
        Self {
            free_bytes: backend.allowed_bytes(),
            has_f32_head: backend.isa.is_none(),
            precision: backend.precision(),
        }
    }

    /// What weights take in memory, from their files' size and the bytes of each value there.
    pub fn weight_bytes(self, file_bytes: u64, value_bytes: u64) -> u64 {
        match self.precision {
            Precision::Exact => file_bytes,
            Precision::Int8 => QuantisedMatrix::size_bytes(file_bytes / value_bytes),
        }
    }

    pub fn need_bytes(self, weight_bytes: u64, head_values: u64) -> u64 {
        let head_bytes = if self.has_f32_head { head_values * size_of::<f32>() as u64 } else { 0 };
        weight_bytes + weight_bytes / 10 + head_bytes + WORKING_BYTES.min(weight_bytes)
    }

    pub fn check_fits(self, name: &str, weight_bytes: u64, head_values: u64) -> Result<()> {
        let need = self.need_bytes(weight_bytes, head_values);
        if need > self.free_bytes {
            let need = format_bytes(need);
            let free = format_bytes(self.free_bytes);
            let is_exact_on_cpu = self.precision == Precision::Exact && !self.has_f32_head;
            let int8 = if is_exact_on_cpu { ", which int8 precision would halve" } else { "" };
            fail!(
                "{name} needs about {need} of memory{int8}, and {free} is free; close other programs or choose a \
                 smaller model. {OVERRIDE_ADVICE}"
            );
        }
        Ok(())
    }
}

#[test]
fn a_gpu_needs_room_for_the_f32_head() {
    // Qwen2.5-VL-7B: its 152,064 × 3,584 head is 2.18 GB in f32.
    let room = |has_f32_head| Room { free_bytes: 20_000_000_000, has_f32_head, precision: Precision::Exact };
    let fits = |has_f32_head| room(has_f32_head).check_fits("7B", 16_584_000_000, 544_997_376);
    assert_eq!(fits(false), Ok(()));
    assert!(fits(true).unwrap_err().to_string().contains("needs about 20.9 GB"));
}
