//! Means with 95% intervals. The row is the unit, since a row's questions are not independent.

use serde::Serialize;

const Z: f64 = 1.959_963_984_540_054;
/// Sums are integers of this many parts, so that the order of rows and shards cannot change them.
const PARTS: f64 = (1u64 << 44) as f64;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Figure {
    pub value: f64,
    /// `None` for a count.
    pub interval: Option<[f64; 2]>,
    pub n: usize,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    /// Each row is right or wrong: Wilson's interval.
    Binary,
    /// The difference of two such scores on the same rows: Agresti and Min's.
    BinaryGain,
    /// Each row has a share: Student's.
    Share,
    /// Each row has a difference of shares: Student's.
    Difference,
}

/// Of values from −1 to 1.
#[derive(Debug, Clone, Copy, Default)]
pub struct Moments {
    pub n: usize,
    sum: i128,
    squares: i128,
}

/// Student's 97.5% quantile, by Cornish and Fisher's expansion beyond the first few.
fn student(freedom: usize) -> f64 {
    let terms = [
        Z,
        (Z.powi(3) + Z) / 4.0,
        (5.0 * Z.powi(5) + 16.0 * Z.powi(3) + 3.0 * Z) / 96.0,
        (3.0 * Z.powi(7) + 19.0 * Z.powi(5) + 17.0 * Z.powi(3) - 15.0 * Z) / 384.0,
    ];
    let exact = [12.7062, 4.3027, 3.1824, 2.7764, 2.5706, 2.4469, 2.3646].get(freedom - 1).copied();
    exact.unwrap_or_else(|| terms.iter().rev().fold(0.0, |sum, term| sum / freedom as f64 + term))
}

fn in_points(value: f64, centre_and_reach: Option<(f64, f64)>, kind: Kind, n: usize) -> Figure {
    let least = if matches!(kind, Kind::Binary | Kind::Share) { 0.0 } else { -1.0 };
    let points = |share: f64| (1e11 * share.clamp(least, 1.0)).round() / 1e9 + 0.0;
    Figure {
        value: points(value),
        interval: centre_and_reach.map(|(centre, reach)| [points(centre - reach), points(centre + reach)]),
        n,
    }
}

impl Moments {
    pub fn add(&mut self, value: f64) {
        let parts = (value.clamp(-1.0, 1.0) * PARTS).round() as i128;
        (self.n, self.sum, self.squares) = (self.n + 1, self.sum + parts, self.squares + parts * parts);
    }

    fn totals(&self) -> (f64, f64, f64) {
        (self.n.max(1) as f64, self.sum as f64 / PARTS, self.squares as f64 / PARTS / PARTS)
    }

    /// The variance of a binary mean or gain, with two rows added so that it is never zero.
    fn adjusted_variance(&self, kind: Kind) -> f64 {
        let (n, sum, squares) = self.totals();
        let total = if kind == Kind::Binary { sum + 1.0 } else { sum };
        (squares + 1.0 - total * total / (n + 2.0)) / (n + 2.0).powi(2)
    }

    pub fn figure(&self, kind: Kind) -> Figure {
        let (n, sum, squares) = self.totals();
        let interval = match kind {
            Kind::Binary => {
                Some(((sum + Z * Z / 2.0) / (n + Z * Z), Z * (sum * (n - sum) / n + Z * Z / 4.0).sqrt() / (n + Z * Z)))
            }
            Kind::BinaryGain => Some((sum / (n + 2.0), Z * self.adjusted_variance(kind).sqrt())),
            _ if self.n == 0 => None,
            // Without spread Student's interval has no width. But a share of all rows may differ and have gone unseen.
            _ if squares - sum * sum / n < 1e-9 => {
                let (unseen, least) = (1.0 - 0.05f64.powf(1.0 / n), if kind == Kind::Share { 0.0 } else { -1.0 });
                let [low, high] = [least, 1.0].map(|end| sum / n + unseen * (end - sum / n));
                Some(((low + high) / 2.0, (high - low) / 2.0))
            }
            _ => Some((sum / n, student(self.n - 1) * ((squares - sum * sum / n).max(0.0) / (n - 1.0) / n).sqrt())),
        };
        in_points(sum / n, interval, kind, self.n)
    }
}

/// A weighted mean over categories of a binary score or gain, with a normal interval. The weights add up to 1.
pub fn stratified(strata: &[(f64, Moments)], kind: Kind) -> Figure {
    let mean = strata.iter().map(|(weight, moments)| weight * moments.totals().1 / moments.totals().0).sum();
    let variance: f64 = strata.iter().map(|(weight, moments)| weight * weight * moments.adjusted_variance(kind)).sum();
    in_points(mean, Some((mean, Z * variance.sqrt())), kind, strata.iter().map(|(_, moments)| moments.n).sum())
}

impl Figure {
    pub fn text(&self, signed: bool, decimals: usize) -> String {
        let number = |value: f64| if signed { format!("{value:+.decimals$}") } else { format!("{value:.decimals$}") };
        number(self.value)
            + &self.interval.map_or(String::new(), |[low, high]| format!(" [{}, {}]", number(low), number(high)))
    }

    /// From points back to a share.
    pub fn as_share(self) -> Self {
        Self { value: self.value / 100.0, interval: self.interval.map(|ends| ends.map(|end| end / 100.0)), ..self }
    }
}

#[test]
fn intervals_match_published_ones() {
    let text = |counts: &[(f64, usize)], kind| {
        let mut moments = Moments::default();
        counts.iter().for_each(|&(value, count)| (0..count).for_each(|_| moments.add(value)));
        moments.figure(kind).text(false, 2)
    };
    // Newcombe (1998), table II: the score method for 81 of 263 and 0 of 20.
    assert_eq!(text(&[(1.0, 81), (0.0, 182)], Kind::Binary), "30.80 [25.53, 36.62]");
    assert_eq!(text(&[(0.0, 20)], Kind::Binary), "0.00 [0.00, 16.11]");
    // 8 fixed and 2 broken of 48: 6/50 ± 1.96·√(11 − 36/50)/50.
    assert_eq!(text(&[(1.0, 8), (-1.0, 2), (0.0, 38)], Kind::BinaryGain), "12.50 [-0.57, 24.57]");
    // Ten rows: the standard error is 1/12, and t is 2.2622.
    assert_eq!(text(&[(0.25, 5), (0.75, 5)], Kind::Share), "50.00 [31.15, 68.85]");
    // The exact form of the rule of three: 1 − 0.05^(1/100).
    assert_eq!(text(&[(0.0, 100)], Kind::Difference), "0.00 [-2.95, 2.95]");
}
