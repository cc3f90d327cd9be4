//! Counter-based random draws: the same on every device and in every release.

const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;

/// SplitMix64's output function.
fn mix(z: u64) -> u64 {
    let z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ (z >> 31)
}

/// The draws of one image position.
#[derive(Clone, Copy)]
pub struct Draws(u64);

impl Draws {
    pub fn new(seed: u64, position: usize) -> Self {
        Self(mix(mix(seed).wrapping_add(position as u64)))
    }

    /// A stream that no image position uses.
    pub fn without_image(seed: u64) -> Self {
        Self::new(seed, u32::MAX as usize)
    }

    fn bits(self, index: usize) -> u64 {
        mix(self.0.wrapping_add((index as u64 + 1).wrapping_mul(GOLDEN)))
    }

    pub fn uniform(self, index: usize) -> f32 {
        (self.bits(index) >> 40) as f32 / (1 << 24) as f32
    }

    /// Box–Muller on two uniform draws.
    pub fn normal(self, index: usize) -> f32 {
        let [radius, turn] = [0, 1].map(|half| f64::from(self.uniform(2 * index + half)));
        ((-2.0 * (1.0 - radius).ln()).sqrt() * (std::f64::consts::TAU * turn).cos()) as f32
    }
}

/// Seeds the sampler's one draw at `step`.
pub fn step_seed(seed: u64, step: usize) -> u64 {
    Draws::without_image(seed).bits(step)
}
