//! Each token's score is a line in α. The greedy choice follows their upper envelope.

use super::parameters::declared::MAX_ALPHA;

/// From `alpha` up to the next breakpoint, `token` has the highest score.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Breakpoint {
    pub alpha: f64,
    pub token: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Line {
    pub token: u32,
    pub intercept: f64,
    pub slope: f64,
}

impl Line {
    fn at(&self, alpha: f64) -> f64 {
        self.intercept + self.slope * alpha
    }

    fn crossing(&self, steeper: &Self) -> f64 {
        (self.intercept - steeper.intercept) / (steeper.slope - self.slope)
    }
}

/// The winners from α 0 to `MAX_ALPHA`. Of equal lines the first wins, as in greedy decoding.
pub(super) fn envelope(mut lines: Vec<Line>) -> Vec<Breakpoint> {
    let best_at = |alpha| lines.iter().copied().reduce(|a, b| if b.at(alpha) > a.at(alpha) { b } else { a });
    let (Some(mut winner), Some(last)) = (best_at(0.0), best_at(MAX_ALPHA)) else {
        return Vec::new();
    };
    let mut points = vec![Breakpoint { alpha: 0.0, token: winner.token }];
    if last.slope <= winner.slope {
        return points;
    }
    // A winner in between must reach the corner where the two ends meet. This leaves a handful of lines.
    let corner = winner.crossing(&last);
    lines.retain(|line| line.at(corner) >= winner.at(corner) - 1e-9);
    loop {
        let steeper = lines.iter().filter(|line| line.slope > winner.slope);
        let next =
            steeper.min_by(|a, b| winner.crossing(a).total_cmp(&winner.crossing(b)).then(b.slope.total_cmp(&a.slope)));
        match next.map(|line| (winner.crossing(line), *line)) {
            Some((alpha, line)) if alpha <= MAX_ALPHA => {
                points.push(Breakpoint { alpha, token: line.token });
                winner = line;
            }
            _ => return points,
        }
    }
}
