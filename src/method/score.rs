//! The leakage score C, from the letter logits of three-way questions.

use super::logits::{log_total, top_indices};
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Choice {
    /// The caption of the image that was asked about.
    Target,
    /// The other image's caption.
    Distractor,
    /// Both captions joined.
    Merged,
}

/// What A, B and C stand for in a question about `image` (0 or 1). Rotation 0 is first caption, second, merged.
pub fn option_order(image: usize, rotation: usize) -> [Choice; 3] {
    let mut order = [Choice::Target, Choice::Distractor, Choice::Merged];
    order.swap(0, image);
    order.rotate_left(rotation);
    order
}

/// Choices and probabilities summed over questions.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Tally {
    questions: u32,
    choices: Shares,
    probabilities: Shares,
}

/// A number for each choice. Those that a `Tally` gives are percentages.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Shares {
    pub target: f64,
    pub distractor: f64,
    pub merged: f64,
}

impl Shares {
    fn add(&mut self, choice: Choice, amount: f64) {
        match choice {
            Choice::Target => self.target += amount,
            Choice::Distractor => self.distractor += amount,
            Choice::Merged => self.merged += amount,
        }
    }

    pub fn values(&self) -> [f64; 3] {
        [self.target, self.distractor, self.merged]
    }
}

impl Tally {
    pub fn add(&mut self, order: [Choice; 3], letter_logits: &[f32]) {
        let best = top_indices(letter_logits, 1).first().copied().unwrap_or(0);
        self.questions += 1;
        self.choices.add(order[best], 1.0);
        let odds = [0, 1, 2].map(|letter| f64::from(letter_logits[letter] - letter_logits[best]).exp());
        for (choice, own) in order.into_iter().zip(odds) {
            self.probabilities.add(choice, own / odds.iter().sum::<f64>());
        }
    }

    /// One choice for all of `rotations`, by each option's mean log-probability among the letters.
    pub fn add_pooled(&mut self, rotations: impl Iterator<Item = ([Choice; 3], Vec<f32>)>) {
        let mut sums = Shares::default();
        let mut count = 0;
        for (order, logits) in rotations {
            let total = log_total(&logits);
            order.into_iter().zip(logits).for_each(|(choice, logit)| sums.add(choice, f64::from(logit - total)));
            count += 1;
        }
        self.add(option_order(0, 0), &sums.values().map(|sum| sum as f32 / count.max(1) as f32));
    }

    pub fn questions(&self) -> u32 {
        self.questions
    }

    fn percentages(&self, totals: Shares) -> Shares {
        let [target, distractor, merged] =
            totals.values().map(|total| 100.0 * total / f64::from(self.questions().max(1)));
        Shares { target, distractor, merged }
    }

    pub fn shares(&self) -> Shares {
        self.percentages(self.choices)
    }

    /// The options' mean probabilities among the three letters.
    pub fn soft_shares(&self) -> Shares {
        self.percentages(self.probabilities)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Leakage {
    pub alone: Tally,
    pub together: Tally,
    /// Both images, decoded with the chosen method.
    pub focus: Tally,
}

impl Leakage {
    pub fn c(&self) -> f64 {
        self.together.shares().merged - self.alone.shares().merged
    }

    pub fn c_focus(&self) -> f64 {
        self.focus.shares().merged - self.alone.shares().merged
    }

    pub fn soft_c(&self) -> f64 {
        self.together.soft_shares().merged - self.alone.soft_shares().merged
    }

    /// `symbol` is what the method's C is called.
    pub fn summary(&self, symbol: &str) -> String {
        let alone = self.alone.shares().merged;
        let together = self.together.shares().merged;
        let c = self.c();
        let c_focus = self.c_focus();
        let soft_c = self.soft_c();
        let questions = self.alone.questions();
        format!(
            "R_s {alone:.1}, R_m {together:.1}, C {c:+.1}, {symbol} {c_focus:+.1}, soft C {soft_c:+.1} \
             (points, from {questions} questions a condition)"
        )
    }

    pub fn soft_c_focus(&self) -> f64 {
        self.focus.soft_shares().merged - self.alone.soft_shares().merged
    }
}
