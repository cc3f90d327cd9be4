//! What every decoder needs.

use crate::error::{Error, Result, fail};
use crate::system::{format_bytes, free_memory_bytes};

pub const MAX_PICTURES: usize = 64;
pub const MAX_PIXELS: u64 = 200_000_000;

pub fn check_size(width: u32, height: u32) -> Result<()> {
    let pixels = u64::from(width) * u64::from(height);
    if pixels == 0 {
        fail!("the image has no pixels");
    }
    if pixels > MAX_PIXELS {
        fail!("{width}×{height} is over the limit of 200 megapixels; scale it down first");
    }
    // The decoder's buffer, a rotated copy and the RGB result.
    let needed = pixels * 12;
    if needed > 100_000_000 && needed > free_memory_bytes() {
        fail!("decoding {width}×{height} needs {}, more than is free; scale it down first", format_bytes(needed));
    }
    Ok(())
}

pub fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Failed(format!("the image is damaged, cut off or of a rare kind ({cause}); save it again as PNG or JPEG"))
}

/// What passes both an ink and the black ink, given what each lets through.
pub fn light_through(ink: u8, black: u8) -> u8 {
    ((u32::from(ink) * u32::from(black) + 127) / 255) as u8
}

pub fn on_white(colour: [u8; 3], alpha: u8) -> [u8; 3] {
    let alpha = u32::from(alpha);
    colour.map(|level| ((u32::from(level) * alpha + 255 * (255 - alpha) + 127) / 255) as u8)
}

/// Grey of 16 bits whose levels all do is taken as it is, as in Pillow. Scaling would leave it black.
pub fn fits_a_byte(level: u16) -> bool {
    level <= u8::MAX.into()
}
