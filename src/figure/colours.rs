//! Every colour, on screen and in files. A hue has one meaning: an image, a leak, no leak, or the method.
//! All else is grey, so controls and warnings are told apart by their shapes.

use super::style::Tone;
use crate::method::PassName;

pub type Rgb = [u8; 3];

pub const LEAK_COLOUR: Rgb = [0xC8, 0x14, 0x3C];
pub const CLEAN_COLOUR: Rgb = [0x9A, 0xDC, 0xCF];
pub const METHOD_COLOUR: Rgb = [0x88, 0x5C, 0xD6];
pub const NEUTRAL_COLOUR: Rgb = [0x73, 0x73, 0x73];

/// An image keeps its colour everywhere, and always has its number beside it. The first four are Okabe and Ito's.
pub fn image_colour(image: usize) -> Rgb {
    const COLOURS: [u32; 16] = [
        0x0072B2, 0xE69F00, 0x009E73, 0xCC79A7, 0x6E4F3A, 0xC5E86C, 0x22C8FF, 0x1B2A6B, 0xF5E400, 0xE81BD5, 0x2A6E14,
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
        None => METHOD_COLOUR,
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

    pub const fn solid(colour: Rgb) -> Self {
        Self { colour, strength: 1.0 }
    }

    /// Red above 0 and grey below, and solid at `full`. The root lets a few points show.
    pub fn of_points(points: f64, full: f64) -> Self {
        let colour = if points < 0.0 { NEUTRAL_COLOUR } else { LEAK_COLOUR };
        Self { colour, strength: (points.abs() / full).sqrt() as f32 }
    }
}

/// The greys of one theme.
#[derive(Debug, Clone, Copy)]
pub struct Palette {
    /// Behind results.
    pub paper: Rgb,
    /// Behind the bars and the inputs.
    pub panel: Rgb,
    /// The track of a toggle or a slider, and what is selected in a list.
    pub control: Rgb,
    /// Dividers and grid lines.
    pub rule: Rgb,
    /// The outline of a button or a field.
    pub edge: Rgb,
    pub weak: Rgb,
    pub text: Rgb,
    pub strong: Rgb,
}

impl Palette {
    /// Files have it too.
    pub const LIGHT: Self = Self {
        paper: [255; 3],
        panel: [246; 3],
        control: [228; 3],
        rule: [222; 3],
        edge: [186; 3],
        weak: [90; 3],
        text: [30; 3],
        strong: [0; 3],
    };
    pub const DARK: Self = Self {
        paper: [22; 3],
        panel: [31; 3],
        control: [56; 3],
        rule: [54; 3],
        edge: [92; 3],
        weak: [170; 3],
        text: [222; 3],
        strong: [255; 3],
    };

    pub fn fill(&self, Shade { colour, strength }: Shade) -> Rgb {
        mix(mix(self.paper, self.text, 0.06), colour, strength)
    }

    pub fn ink(&self, tone: Tone) -> Rgb {
        match tone {
            Tone::Plain => self.text,
            Tone::Strong | Tone::Warning => self.strong,
            Tone::Weak => self.weak,
            Tone::On(fill) if luminance(fill) > EVEN_LUMINANCE => [0; 3],
            Tone::On(_) => [255; 3],
        }
    }
}

/// Black and white have the same contrast on this, of 4.58.
const EVEN_LUMINANCE: f32 = 0.179;

/// WCAG's relative luminance.
fn luminance(colour: Rgb) -> f32 {
    let [red, green, blue] = colour.map(|level| f32::from(level) / 255.0).map(|level| match level <= 0.04045 {
        true => level / 12.92,
        false => ((level + 0.055) / 1.055).powf(2.4),
    });
    0.2126 * red + 0.7152 * green + 0.0722 * blue
}

#[test]
fn colours_with_different_meanings_are_far_apart() {
    let distance = |a: Rgb, b: Rgb| (0..3).map(|channel| u32::from(a[channel].abs_diff(b[channel]))).sum::<u32>();
    let nearest = |images: usize| {
        let pairs = (0..images).flat_map(|first| (0..first).map(move |second| (first, second)));
        pairs.map(|(first, second)| distance(image_colour(first), image_colour(second))).min().unwrap()
    };
    assert!(nearest(6) >= 100 && nearest(16) >= 80, "{} {}", nearest(6), nearest(16));
    for (image, other) in (0..16).flat_map(|image| [LEAK_COLOUR, CLEAN_COLOUR, METHOD_COLOUR].map(|own| (image, own))) {
        assert!(distance(image_colour(image), other) >= 100, "image {image} and {other:?}");
    }
}
