//! Every method is one weight for each pass.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    #[default]
    Focus,
    /// A control that is told which image is meant. Never labelled FOCUS.
    Targeted,
    Vcd,
    Baseline,
}

impl Method {
    pub const ALL: [Self; 4] = [Self::Focus, Self::Targeted, Self::Vcd, Self::Baseline];

    pub fn name(self) -> &'static str {
        ["focus", "targeted", "vcd", "baseline"][self as usize]
    }

    pub fn label(self) -> &'static str {
        ["FOCUS", "Targeted", "VCD variant", "Baseline"][self as usize]
    }
}

/// One run of the model over the prompt. Rows of logits are always in the order of `Pass::all`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pass {
    Baseline,
    /// This image, from 0, is clean and the others are masked.
    Focused(usize),
    Noise,
}

impl Pass {
    pub fn all(images: usize) -> impl Iterator<Item = Self> {
        [Self::Baseline].into_iter().chain((0..images).map(Self::Focused)).chain([Self::Noise])
    }

    pub fn masks(self, image: usize) -> bool {
        self != Self::Baseline && self != Self::Focused(image)
    }

    pub fn label(self) -> String {
        match self {
            Self::Baseline => "baseline".into(),
            Self::Focused(image) => format!("f_{}", image + 1),
            Self::Noise => "f_noise".into(),
        }
    }
}

/// Sums the passes' logits into `f_final`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Mixer {
    pub method: Method,
    pub images: usize,
    /// The image of targeted decoding, from 0.
    pub target: usize,
    /// VCD's cut-off: drop tokens under a tenth of the baseline's best probability.
    pub cutoff: bool,
}

/// A margin in `f_final`, split exactly.
#[derive(Debug, Clone, PartialEq)]
pub struct Attribution {
    /// Each weighted pass with its share: its weight times its margin beyond the noise pass's.
    pub terms: Vec<(Pass, f64)>,
    /// What the noise pass contributes: the text, and whatever the masks let through.
    pub remainder: f64,
}

impl Attribution {
    pub fn margin(&self) -> f64 {
        self.terms.iter().map(|(_, term)| term).sum::<f64>() + self.remainder
    }

    /// The image that pushed hardest for the chosen token, if any pushed for it.
    pub fn strongest_image(&self) -> Option<(usize, f64)> {
        match self.terms.iter().max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some(&(Pass::Focused(image), push)) if push > 0.0 => Some((image, push)),
            _ => None,
        }
    }
}

impl Mixer {
    pub fn weights(&self, alpha: f64) -> Vec<f64> {
        let weight = |pass| match (self.method, pass) {
            (Method::Baseline, Pass::Baseline) | (Method::Focus, Pass::Focused(_)) => 1.0,
            (Method::Targeted, Pass::Focused(image)) if image == self.target => 1.0,
            (Method::Vcd, Pass::Baseline) => 1.0 + alpha,
            (Method::Focus, Pass::Noise) => -alpha * self.images as f64,
            (Method::Targeted | Method::Vcd, Pass::Noise) => -alpha,
            _ => 0.0,
        };
        Pass::all(self.images).map(weight).collect()
    }

    /// How many rows the method adds up. Dividing by it gives the scale-matched view.
    pub fn scale(&self) -> f32 {
        if self.method == Method::Focus { self.images as f32 } else { 1.0 }
    }

    /// The weighted sum of `rows`, one for each pass, before any cut-off.
    pub fn sum(&self, rows: &[impl AsRef<[f32]>], alpha: f64) -> Vec<f32> {
        let mut total = vec![0.0; rows[0].as_ref().len()];
        for (row, weight) in rows.iter().zip(self.weights(alpha)).filter(|(_, weight)| *weight != 0.0) {
            total.iter_mut().zip(row.as_ref()).for_each(|(sum, logit)| *sum += weight as f32 * logit);
        }
        total
    }

    /// The passes that the method weighs at some α.
    pub fn passes(&self) -> Vec<Pass> {
        Pass::all(self.images)
            .zip(self.weights(1.0))
            .filter(|(_, weight)| *weight != 0.0)
            .map(|(pass, _)| pass)
            .collect()
    }

    /// `f_final` with its cut-off, from the `rows` of `passes`, which include `Self::passes`.
    pub fn sum_of(&self, passes: &[Pass], rows: &[impl AsRef<[f32]>], alpha: f64) -> Vec<f32> {
        // A pass that is absent has no weight, so any row can stand in.
        let row = |pass| rows[passes.iter().position(|&given| given == pass).unwrap_or(0)].as_ref();
        let (mut sum, baseline) =
            (self.sum(&Pass::all(self.images).map(row).collect::<Vec<_>>(), alpha), row(Pass::Baseline));
        cut_off(&mut sum, baseline, self.floor(baseline.iter().copied().fold(f32::MIN, f32::max)));
        sum
    }

    /// The lowest baseline logit that survives, given the highest.
    pub fn floor(&self, best_baseline: f32) -> f32 {
        if self.cutoff { best_baseline + 0.1f32.ln() } else { f32::NEG_INFINITY }
    }

    /// `chosen` and `rival` hold one token's logit in each pass.
    pub fn attribute(&self, chosen: &[f32], rival: &[f32], alpha: f64) -> Attribution {
        let margins: Vec<f64> = chosen.iter().zip(rival).map(|(&a, &b)| f64::from(a) - f64::from(b)).collect();
        let (weights, noise) = (self.weights(alpha), margins[self.images + 1]);
        let terms = Pass::all(self.images)
            .zip(weights.iter().zip(&margins))
            .filter(|&(pass, (&weight, _))| pass != Pass::Noise && weight != 0.0)
            .map(|(pass, (weight, margin))| (pass, weight * (margin - noise)));
        Attribution { terms: terms.collect(), remainder: weights.iter().sum::<f64>() * noise }
    }
}

pub(super) fn cut_off(sum: &mut [f32], baseline: &[f32], floor: f32) {
    sum.iter_mut().zip(baseline).filter(|(_, logit)| **logit < floor).for_each(|(sum, _)| *sum = f32::NEG_INFINITY);
}
