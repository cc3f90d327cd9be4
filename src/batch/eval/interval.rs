//! Means with 95% intervals. The unit is the row, or the group where rows are variants of one question.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};
use std::collections::BTreeMap;

const Z: f64 = 1.959_963_984_540_054;
/// Sums are integers of this many parts, so that the order of rows and shards cannot change them.
const PARTS: f64 = (1u64 << 44) as f64;
/// Keeps the sums of squares of a million rows within their integers.
const MAX_VALUE: f64 = 100.0;
const NO_SPREAD: f64 = 1e-9;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Figure {
    pub value: f64,
    /// `None` for a count, and for one unbounded value.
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
    /// Each row has a number without natural ends: Student's, from two rows on.
    Unbounded,
}

/// The count and the sums of values within `MAX_VALUE` of 0.
#[derive(Debug, Clone, Default)]
pub struct Moments {
    pub n: usize,
    sum: i128,
    squares: i128,
    /// Only rows that name a group are here.
    groups: BTreeMap<String, Moments>,
}

/// Student's 97.5% quantile, to the four decimals of printed tables, so that stored reports keep their figures.
fn student(freedom: f64) -> f64 {
    let quantile = StudentsT::new(0.0, 1.0, freedom.max(1.0)).map_or(f64::INFINITY, |t| t.inverse_cdf(0.975));
    (quantile * 1e4).round() / 1e4
}

fn in_points(value: f64, centre_and_reach: Option<(f64, f64)>, kind: Kind, n: usize) -> Figure {
    let (least, most) = match kind {
        Kind::Binary | Kind::Share => (0.0, 1.0),
        Kind::BinaryGain | Kind::Difference => (-1.0, 1.0),
        Kind::Unbounded => (f64::MIN, f64::MAX),
    };
    let points = |share: f64| (1e11 * share.clamp(least, most)).round() / 1e9 + 0.0;
    Figure {
        value: points(value),
        interval: centre_and_reach.map(|(centre, reach)| [points(centre - reach), points(centre + reach)]),
        n,
    }
}

impl Moments {
    pub fn add(&mut self, value: f64, group: Option<&str>) {
        let parts = (value.clamp(-MAX_VALUE, MAX_VALUE) * PARTS).round() as i128;
        self.n += 1;
        self.sum += parts;
        self.squares += parts * parts;
        if let Some(group) = group {
            self.groups.entry(group.into()).or_default().add(value, None);
        }
    }

    fn mean(&self) -> f64 {
        self.sum as f64 / PARTS / self.n.max(1) as f64
    }

    /// Kish's design effect: the variance of the mean with groups as units, over that with rows as units.
    /// It is never under 1, so grouping never narrows an interval.
    fn design_effect(&self) -> f64 {
        let mean = self.mean();
        let deviation = |&Self { n, sum, .. }: &Self| sum as f64 / PARTS - mean * n as f64;
        let spread = |&Self { n, sum, squares, .. }: &Self| {
            squares as f64 / PARTS / PARTS - 2.0 * mean * sum as f64 / PARTS + mean * mean * n as f64
        };
        let by_rows = spread(self);
        let clusters = self.groups.values();
        let excess: f64 = if by_rows < NO_SPREAD {
            // Nothing shows how alike a group's rows are, so they count as copies.
            clusters.map(|cluster| (cluster.n * (cluster.n - 1)) as f64 / self.n as f64).sum()
        } else {
            clusters.map(|cluster| deviation(cluster).powi(2) - spread(cluster)).sum::<f64>() / by_rows
        };
        1.0 + excess.max(0.0)
    }

    /// The count, the sum and the squares of as many independent rows as the real ones are worth.
    fn effective(&self) -> (f64, f64, f64) {
        let effect = self.design_effect();
        let sum = self.sum as f64 / PARTS;
        let squares = self.squares as f64 / PARTS / PARTS;
        (self.n.max(1) as f64 / effect, sum / effect, squares / effect)
    }

    /// The variance of a binary mean or gain, with two rows added so that it is never zero.
    fn adjusted_variance(&self, kind: Kind) -> f64 {
        let (n, sum, squares) = self.effective();
        let total = if kind == Kind::Binary { sum + 1.0 } else { sum };
        (squares + 1.0 - total * total / (n + 2.0)) / (n + 2.0).powi(2)
    }

    pub fn figure(&self, kind: Kind) -> Figure {
        let (n, sum, squares) = self.effective();
        let interval = match kind {
            Kind::Binary => Some((
                (sum + Z * Z / 2.0) / (n + Z * Z),
                Z * (sum * (n - sum).max(0.0) / n + Z * Z / 4.0).sqrt() / (n + Z * Z),
            )),
            Kind::BinaryGain => Some((sum / (n + 2.0), Z * self.adjusted_variance(kind).sqrt())),
            _ if self.n == 0 => None,
            Kind::Unbounded if self.n == 1 => None,
            // Without spread Student's interval has no width. But a share of all rows may differ and have gone unseen.
            Kind::Share | Kind::Difference if squares - sum * sum / n < NO_SPREAD => {
                let unseen = 1.0 - 0.05f64.powf(1.0 / n);
                let least = if kind == Kind::Share { 0.0 } else { -1.0 };
                let [low, high] = [least, 1.0].map(|end| sum / n + unseen * (end - sum / n));
                Some(((low + high) / 2.0, (high - low) / 2.0))
            }
            _ => Some((
                sum / n,
                student(n - 1.0) * ((squares - sum * sum / n).max(0.0) / (n - 1.0).max(NO_SPREAD) / n).sqrt(),
            )),
        };
        in_points(self.mean(), interval, kind, self.n)
    }
}

/// A weighted mean over categories of a binary score or gain, with a normal interval. The weights add up to 1.
pub fn stratified(strata: &[(f64, &Moments)], kind: Kind) -> Figure {
    let mean = strata.iter().map(|(weight, moments)| weight * moments.mean()).sum();
    let variance: f64 = strata.iter().map(|(weight, moments)| weight * weight * moments.adjusted_variance(kind)).sum();
    in_points(mean, Some((mean, Z * variance.sqrt())), kind, strata.iter().map(|(_, moments)| moments.n).sum())
}

impl Figure {
    pub fn text(&self, signed: bool, decimals: usize) -> String {
        let number = |value: f64| if signed { format!("{value:+.decimals$}") } else { format!("{value:.decimals$}") };
        number(self.value)
            + &self.interval.map_or(String::new(), |[low, high]| format!(" [{}, {}]", number(low), number(high)))
    }

    /// How many of its rows a share stands for.
    pub fn count(&self) -> usize {
        (self.value * self.n as f64 / 100.0).round() as usize
    }

    /// Whether the interval of a difference lies on one side of 0.
    pub fn is_clear(&self) -> bool {
        self.interval.is_some_and(|[low, high]| low > 0.0 || high < 0.0)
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
        counts.iter().for_each(|&(value, count)| (0..count).for_each(|_| moments.add(value, None)));
        moments.figure(kind).text(false, 2)
    };
    // Newcombe (1998), table II: the score method for 81 of 263 and 0 of 20.
    assert_eq!(text(&[(1.0, 81), (0.0, 182)], Kind::Binary), "30.80 [25.53, 36.62]");
    assert_eq!(text(&[(0.0, 20)], Kind::Binary), "0.00 [0.00, 16.11]");
    // 8 fixed and 2 broken of 48: 6/50 ± 1.96·√(11 − 36/50)/50.
    assert_eq!(text(&[(1.0, 8), (-1.0, 2), (0.0, 38)], Kind::BinaryGain), "12.50 [-0.57, 24.57]");
    // Ten rows: the standard error is 1/12, and t is 2.2622.
    assert_eq!(text(&[(0.25, 5), (0.75, 5)], Kind::Share), "50.00 [31.15, 68.85]");
    // The same rows, 8 times as far apart and around 1.
    assert_eq!(text(&[(-1.0, 5), (3.0, 5)], Kind::Unbounded), "100.00 [-50.81, 250.81]");
    assert_eq!(text(&[(3.0, 1)], Kind::Unbounded), "300.00");
    // The exact form of the rule of three: 1 − 0.05^(1/100).
    assert_eq!(text(&[(0.0, 100)], Kind::Difference), "0.00 [-2.95, 2.95]");
}

#[test]
fn students_quantiles_match_published_ones() {
    // Printed tables give three decimals.
    for (freedom, quantile) in [(1.0, 12.706), (7.0, 2.365), (30.0, 2.042), (100.0, 1.984), (1e6, 1.960)] {
        assert!((student(freedom) - quantile).abs() < 5.1e-4, "{freedom}");
    }
}

#[test]
fn rows_of_one_group_count_for_as_much_as_they_differ() {
    let text = |groups: &[(&[f64], usize)], kind| {
        let mut moments = Moments::default();
        for (index, values) in groups.iter().flat_map(|&(values, count)| vec![values; count]).enumerate() {
            values.iter().for_each(|&value| moments.add(value, Some(&index.to_string())));
        }
        moments.figure(kind).text(false, 2)
    };
    // Copies add nothing: these are the intervals of the test above.
    assert_eq!(text(&[(&[1.0; 2], 81), (&[0.0; 2], 182)], Kind::Binary), "30.80 [25.53, 36.62]");
    assert_eq!(text(&[(&[0.0; 4], 20)], Kind::Binary), "0.00 [0.00, 16.11]");
    assert_eq!(text(&[(&[1.0; 3], 8), (&[-1.0; 3], 2), (&[0.0; 3], 38)], Kind::BinaryGain), "12.50 [-0.57, 24.57]");
    // Twins that always differ count as two rows, and not as more: Wilson's interval for 10 of 20.
    assert_eq!(text(&[(&[1.0, 0.0], 10)], Kind::Binary), "50.00 [29.93, 70.07]");
    // Six groups of eight deviate by 1, and the sixteen rows by a half: the effect is 6/4, which leaves 10.67 rows.
    assert_eq!(text(&[(&[1.0; 2], 3), (&[0.0; 2], 3), (&[1.0, 0.0], 2)], Kind::Binary), "50.00 [24.27, 75.73]");
}
