//! The colours of images and passes, on screen and in figures.

use crate::method::PassName;

/// Okabe and Ito's colours, which stay distinct under colour blindness. An image keeps its colour everywhere.
pub fn image_colour(image: usize) -> [u8; 3] {
    const COLOURS: [u32; 8] = [0x0072B2, 0xE69F00, 0x009E73, 0xCC79A7, 0x56B4E9, 0xD55E00, 0xC9B800, 0x8C6D5A];
    let [_, red, green, blue] = COLOURS[image % COLOURS.len()].to_be_bytes();
    [red, green, blue]
}

/// The colour of a pass's bars, or of `f_final`'s.
pub fn pass_colour(pass: Option<&PassName>) -> [u8; 3] {
    match pass {
        Some(PassName::Focused(image)) => image_colour(*image),
        Some(PassName::Baseline) => [0x6B, 0x76, 0x85],
        Some(PassName::Noise | PassName::Other(_)) => [0xA8, 0xA8, 0xA8],
        None => [0x88, 0x5C, 0xD6],
    }
}
