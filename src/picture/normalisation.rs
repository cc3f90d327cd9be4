//! From 8-bit levels to a tower's input, and back.

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Normalisation {
    pub mean: [f32; 3],
    pub std: [f32; 3],
}

impl Normalisation {
    pub const IMAGENET: Self = Self { mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] };

    /// Back to a displayable level. `index` counts interleaved RGB values.
    pub fn level(&self, index: usize, value: f32) -> u8 {
        ((value * self.std[index % 3] + self.mean[index % 3]) * 255.0).round() as u8
    }
}
