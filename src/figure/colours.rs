//! The colours of images, passes and heat, on screen and in files.

use super::style::Tone;
use crate::method::PassName;

pub type Rgb = [u8; 3];

pub const LEAK_COLOUR: Rgb = [0xC8, 0x14, 0x3C];
/// The other way from a leak: overcorrection, or less merging.
pub const OPPOSITE_COLOUR: Rgb = [0x3A, 0x62, 0xD8];
pub const CLEAN_COLOUR: Rgb = [0x7C, 0xCB, 0xBE];
pub const NEUTRAL_COLOUR: Rgb = [0x6B, 0x76, 0x85];

/// An image keeps its colour everywhere, and always has its number beside it. The first four are Okabe and Ito's.
pub fn image_colour(image: usize) -> Rgb {
    const COLOURS: [u32; 16] = [
        0x0072B2, 0xE69F00, 0x009E73, 0xCC79A7, 0xA8201A, 0xC5E86C, 0x5FE0EC, 0x6E4F3A, 0x4038E0, 0xD81BB5, 0x2A6E14,
        0xFF9470, 0xC3B8FF, 0x8A8A1E, 0x7A1E5C, 0x2FD12F,
    ];
    let [_, red, green, blue] = COLOURS[image % COLOURS.len()].to_be_bytes();
    [red, green, blue]
}

/// The colour of a pass's bars, or of `f_final`'s.
pub fn pass_colour(pass: Option<&PassName>) -> Rgb {
    match pass {
        Some(PassName::Focused(image)) => image_colour(*image),
        Some(PassName::Baseline) => NEUTRAL_COLOUR,
        Some(PassName::Noise | PassName::Other(_)) => [0xA8, 0xA8, 0xA8],
        None => [0x88, 0x5C, 0xD6],
    }
}

pub fn mix(from: Rgb, to: Rgb, share: f32) -> Rgb {
    let share = share.clamp(0.0, 1.0);
    [0, 1, 2].map(|channel| emath::lerp(f32::from(from[channel])..=f32::from(to[channel]), share).round() as u8)
}

/// Van der Walt and Smith's viridis, from 0 to 1. It runs from dark to bright, so that it shows on any grey photo.
pub fn heat_colour(heat: f32) -> Rgb {
    const STOPS: [Rgb; 5] = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
    let place = heat.clamp(0.0, 1.0) * (STOPS.len() - 1) as f32;
    let below = (place as usize).min(STOPS.len() - 2);
    mix(STOPS[below], STOPS[below + 1], place - below as f32)
}

/// A colour at some strength, where 0 is an empty cell in either theme.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Shade {
    pub colour: Rgb,
    pub strength: f32,
}

impl Shade {
    pub const EMPTY: Self = Self { colour: NEUTRAL_COLOUR, strength: 0.0 };

    pub fn solid(colour: Rgb) -> Self {
        Self { colour, strength: 1.0 }
    }

    /// Red above 0 and blue below, and solid at `full`. The root lets a few points show.
    pub fn of_points(points: f64, full: f64) -> Self {
        let colour = if points < 0.0 { OPPOSITE_COLOUR } else { LEAK_COLOUR };
        Self { colour, strength: (points.abs() / full).sqrt() as f32 }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Palette {
    pub paper: Rgb,
    pub text: Rgb,
    pub strong: Rgb,
    pub weak: Rgb,
    pub warning: Rgb,
    pub link: Rgb,
}

impl Palette {
    pub const PRINT: Self = Self {
        paper: [255; 3],
        text: [17; 3],
        strong: [0; 3],
        weak: [85; 3],
        warning: [160, 80, 0],
        link: [0, 90, 170],
    };

    pub fn fill(&self, Shade { colour, strength }: Shade) -> Rgb {
        mix(mix(self.paper, self.text, 0.07), colour, strength)
    }

    pub fn ink(&self, tone: Tone) -> Rgb {
        match tone {
            Tone::Plain => self.text,
            Tone::Strong => self.strong,
            Tone::Weak => self.weak,
            Tone::Warning => self.warning,
            Tone::Link => self.link,
            Tone::On(fill) if is_light(fill) => [0; 3],
            Tone::On(_) => [255; 3],
        }
    }
}

fn is_light([red, green, blue]: Rgb) -> bool {
    0.299 * f32::from(red) + 0.587 * f32::from(green) + 0.114 * f32::from(blue) > 120.0
}

#[test]
fn sixteen_images_have_colours_far_apart() {
    let distance = |a: Rgb, b: Rgb| (0..3).map(|channel| u32::from(a[channel].abs_diff(b[channel]))).sum::<u32>();
    let nearest = |images: usize| {
        let pairs = (0..images).flat_map(|first| (0..first).map(move |second| (first, second)));
        pairs.map(|(first, second)| distance(image_colour(first), image_colour(second))).min().unwrap()
    };
    assert!(nearest(6) >= 100 && nearest(16) >= 80, "{} {}", nearest(6), nearest(16));
}
