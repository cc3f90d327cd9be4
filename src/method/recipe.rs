//! A method's passes with their weights, which sum the passes' logits into `f_final`.

use super::pass::{Pass, PassName, Sent};
use crate::model::Edit;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// What a recipe is planned for.
#[derive(Debug, Clone, Copy)]
pub struct Images<'a> {
    pub count: usize,
    /// The images that the question is about, ascending and from 0. Empty if that is unknown.
    pub asked: &'a [usize],
    /// The question asks the same of each of them.
    pub is_each: bool,
}

impl<'a> Images<'a> {
    /// For a question that takes the `asked` images together.
    pub fn of(count: usize, asked: &'a [usize]) -> Self {
        Self { count, asked, is_each: false }
    }

    pub fn unasked(self) -> Vec<usize> {
        (0..self.count).filter(|image| !self.asked.contains(image)).collect()
    }
}

/// `constant + per_alpha · α`. Being a line is what gives α its exact breakpoints.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Weight {
    pub constant: f64,
    pub per_alpha: f64,
}

impl Weight {
    pub const ZERO: Self = Self { constant: 0.0, per_alpha: 0.0 };
    pub const ONE: Self = Self { constant: 1.0, per_alpha: 0.0 };

    pub fn times_alpha(per_alpha: f64) -> Self {
        Self { constant: 0.0, per_alpha }
    }

    pub fn at(self, alpha: f64) -> f64 {
        self.constant + self.per_alpha * alpha
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Term {
    #[serde(flatten)]
    pub pass: Pass,
    pub weight: Weight,
}

/// Rows of logits are in the order of the terms.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    /// A method's first is the baseline. A pass without weight is only shown.
    #[serde(rename = "passes")]
    pub terms: Vec<Term>,
    /// Drop tokens under a tenth of the baseline's best probability.
    pub cutoff: bool,
}

/// A margin in `f_final`, split exactly.
#[derive(Debug, Clone, PartialEq)]
pub struct Attribution {
    /// Each weighted pass with its share: its weight times its margin beyond the noise pass's, if there is one.
    pub terms: Vec<(PassName, f64)>,
    /// What the noise pass contributes: the text, and whatever the masks let through.
    pub remainder: f64,
}

impl Attribution {
    pub fn margin(&self) -> f64 {
        self.terms.iter().map(|(_, term)| term).sum::<f64>() + self.remainder
    }
}

impl Recipe {
    pub const BASELINE_ROW: usize = 0;

    pub fn of(terms: impl IntoIterator<Item = (Pass, Weight)>) -> Self {
        Self { terms: terms.into_iter().map(|(pass, weight)| Term { pass, weight }).collect(), cutoff: false }
    }

    pub fn baseline(images: usize) -> Self {
        Self::of([(Pass::baseline(images), Weight::ONE)])
    }

    /// One pass with `edits` decides. The baseline is only shown beside it.
    pub fn of_edited_pass(name: &str, images: usize, edits: impl IntoIterator<Item = Edit>) -> Self {
        let edited =
            Pass { name: PassName::Other(name.into()), edits: Vec::from_iter(edits), ..Pass::baseline(images) };
        Self::of([(Pass::baseline(images), Weight::ZERO), (edited, Weight::ONE)])
    }

    /// The images that each get a request of their own, if the answer is made of such.
    pub fn each_alone(&self) -> Option<Vec<usize>> {
        self.terms.iter().find(|term| term.pass.sent == Sent::EachAlone).map(|term| term.pass.images())
    }

    pub fn passes(&self) -> Vec<Pass> {
        self.terms.iter().map(|term| term.pass.clone()).collect()
    }

    pub fn pass_names(&self) -> impl Iterator<Item = String> {
        self.terms.iter().map(|term| term.pass.name.to_string())
    }

    pub fn row_of(&self, name: &PassName) -> Option<usize> {
        self.terms.iter().position(|term| term.pass.name == *name)
    }

    /// The same sum, without the passes that are only shown.
    pub fn weighed(mut self) -> Self {
        let cutoff = self.cutoff;
        self.terms.retain(|term| term.weight != Weight::ZERO || (cutoff && term.pass.name == PassName::Baseline));
        self
    }

    /// The weighed passes, and the baseline's.
    pub fn weighed_and_baseline(mut self) -> Self {
        self.terms.retain(|term| term.weight != Weight::ZERO || term.pass.name == PassName::Baseline);
        self
    }

    /// Whether a method could have made it for `images` images.
    pub fn is_well_formed(&self, images: usize) -> bool {
        let names: BTreeSet<&PassName> = self.terms.iter().map(|term| &term.pass.name).collect();
        let is_sound = |Term { pass, weight }: &Term| {
            let names_an_image = !matches!(pass.name, PassName::Focused(image) if image >= images);
            pass.fits(images)
                && pass.edits.iter().all(|edit| edit.fits(images))
                && names_an_image
                && weight.constant.abs().max(weight.per_alpha.abs()) < 1e6
        };
        self.row_of(&PassName::Baseline) == Some(Self::BASELINE_ROW)
            && names.len() == self.terms.len()
            && self.terms.iter().all(is_sound)
    }

    pub fn weights(&self, alpha: f64) -> Vec<f64> {
        self.terms.iter().map(|term| term.weight.at(alpha)).collect()
    }

    /// How many rows the method adds up. Dividing by it gives the scale-matched view.
    pub fn scale(&self) -> f32 {
        self.weights(0.0).iter().sum::<f64>().max(1.0) as f32
    }

    /// The weighted sum of `rows`, before any cut-off.
    pub fn sum(&self, rows: &[impl AsRef<[f32]>], alpha: f64) -> Vec<f32> {
        let mut total = vec![0.0; rows[0].as_ref().len()];
        for (row, weight) in rows.iter().zip(self.weights(alpha)).filter(|(_, weight)| *weight != 0.0) {
            total.iter_mut().zip(row.as_ref()).for_each(|(sum, logit)| *sum += weight as f32 * logit);
        }
        total
    }

    /// `f_final`. Tokens under the cut-off get −∞.
    pub fn mix(&self, rows: &[impl AsRef<[f32]>], alpha: f64) -> Vec<f32> {
        let mut sum = self.sum(rows, alpha);
        if self.cutoff {
            let baseline = rows[Self::BASELINE_ROW].as_ref();
            cut_off(&mut sum, baseline, self.floor(baseline.iter().copied().fold(f32::MIN, f32::max)));
        }
        sum
    }

    /// The lowest baseline logit that survives, given the highest.
    pub fn floor(&self, best_baseline: f32) -> f32 {
        if self.cutoff { best_baseline + 0.1f32.ln() } else { f32::NEG_INFINITY }
    }

    /// `chosen` and `rival` hold one token's logit in each pass.
    pub fn attribute(&self, chosen: &[f32], rival: &[f32], alpha: f64) -> Attribution {
        let margins: Vec<f64> = chosen.iter().zip(rival).map(|(&a, &b)| f64::from(a) - f64::from(b)).collect();
        let noise = self.row_of(&PassName::Noise).map_or(0.0, |row| margins[row]);
        let mut terms = Vec::new();
        for (Term { pass, weight }, margin) in self.terms.iter().zip(margins) {
            if pass.name != PassName::Noise && weight.at(alpha) != 0.0 {
                terms.push((pass.name.clone(), weight.at(alpha) * (margin - noise)));
            }
        }
        Attribution { terms, remainder: self.weights(alpha).iter().sum::<f64>() * noise }
    }
}

pub fn cut_off(sum: &mut [f32], baseline: &[f32], floor: f32) {
    sum.iter_mut().zip(baseline).filter(|(_, logit)| **logit < floor).for_each(|(sum, _)| *sum = f32::NEG_INFINITY);
}
