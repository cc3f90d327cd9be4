//! A stacked bar for each condition: how often it chose the target, the distractor and the merged caption.

use crate::figure::canvas::Canvas;
use crate::figure::colours::{CLEAN_COLOUR, LEAK_COLOUR, Shade};
use crate::figure::key::Swatch;
use crate::figure::panels::{Chart, Value};
use crate::figure::style::Style;
use crate::method::Choice;
use emath::{Align, Rect};
use strum::VariantArray;

/// Both wrong choices are leaks, and differ in lightness.
const SHADES: [Shade; 3] =
    [Shade::solid(CLEAN_COLOUR), Shade { colour: LEAK_COLOUR, strength: 0.45 }, Shade::solid(LEAK_COLOUR)];
const MEANINGS: [&str; 3] = ["its own caption", "the other image's", "both joined"];

/// Each condition's name, and its shares in percent.
pub struct Shares(pub Vec<(String, [f64; 3])>);

impl Chart for Shares {
    fn draw(&self, canvas: &mut Canvas) {
        let widest = canvas.widest(self.0.iter().map(|(name, _)| name), Style::BODY);
        let name_width = (widest + 6.0).max(76.0).min(0.4 * canvas.width);
        for (name, shares) in &self.0 {
            let row = canvas.take(18.0);
            canvas.y += 2.0;
            let mut left = row.left() + name_width;
            canvas.text_within(row.with_max_x(left), Align::Min, name, Style::BODY);
            for (share, shade) in shares.iter().zip(SHADES) {
                let width = (row.width() - name_width) * *share as f32 / 100.0;
                let text = if width > 28.0 { format!("{share:.0}%") } else { String::new() };
                let part = Rect::from_x_y_ranges(left..=left + width, row.y_range());
                canvas.cell(part, shade, &text, Style::SMALL);
                left += width;
            }
            let [target, distractor, merged] = shares;
            let exact = format!("{name}: target {target:.1}%, distractor {distractor:.1}%, merged {merged:.1}%");
            canvas.explain(row, &exact, &exact);
        }
        let entry =
            |index: usize| (Swatch::Fill(SHADES[index]), format!("{}: {}", Choice::VARIANTS[index], MEANINGS[index]));
        canvas.key(&[0, 1, 2].map(entry), Style::SMALL);
    }

    fn values(&self) -> Vec<Value> {
        let mut values = Vec::new();
        for (name, shares) in &self.0 {
            for (choice, share) in Choice::VARIANTS.iter().zip(shares) {
                values.push(Value::new(name, &choice.to_string(), Some(*share), &format!("{share:.1}%")));
            }
        }
        values
    }
}
