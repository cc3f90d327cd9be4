//! Named bars from zero, either way.

use crate::figure::canvas::Canvas;
use crate::figure::colours::{Rgb, Shade};
use crate::figure::mark::{Mark, Series, Stroke};
use crate::figure::panels::{Chart, Value};
use crate::figure::photo::Photo;
use crate::figure::style::Style;
use emath::{Align, Rangef, Rect, pos2, vec2};

const PHOTO_WIDTH: f32 = 62.0;

pub struct Bar {
    pub name: String,
    pub photo: Option<Photo>,
    /// The number, or the text that stands in for it.
    pub value: Result<f64, String>,
    /// The value as it is printed beside the name.
    pub shown: String,
    pub exact: String,
    pub colour: Rgb,
}

/// A caption under the axis.
pub struct Tick {
    pub at: f32,
    pub text: String,
    /// The tick has a line through the bars.
    pub is_ruled: bool,
}

pub struct Bars {
    /// What the values are.
    pub measure: String,
    pub bars: Vec<Bar>,
    /// A longer bar is cut at its end.
    pub axis: Rangef,
    /// Ascending.
    pub ticks: Vec<Tick>,
}

impl Bars {
    fn draw_ticks(&self, canvas: &mut Canvas, area: Rect) {
        let line = canvas.take(16.0);
        // From the right, so that captions that would touch give way into the room under the names.
        let mut free_until = line.right();
        for tick in self.ticks.iter().rev() {
            let x = emath::remap(tick.at, self.axis, area.x_range());
            if tick.is_ruled {
                let ends = [pos2(x, area.top()), pos2(x, area.bottom() + 2.0)];
                canvas.marks.push(Mark::Line(ends, Stroke::new(1.0, canvas.palette.weak)));
            }
            let width = canvas.text_width(&tick.text, Style::NOTE);
            let right = (x + width / 2.0).min(free_until);
            let rect = Rect::from_x_y_ranges((right - width).max(line.left())..=right, line.y_range());
            canvas.text_within(rect, Align::Center, &tick.text, Style::NOTE);
            canvas.name(rect, &tick.text);
            free_until = rect.left() - 8.0;
        }
    }
}

impl Chart for Bars {
    fn draw(&self, canvas: &mut Canvas) {
        let has_photos = self.bars.iter().any(|bar| bar.photo.is_some());
        let height = if has_photos { 30.0 } else { 20.0 };
        let name_width =
            (canvas.widest(self.bars.iter().map(|bar| &bar.name), Style::BODY) + 6.0).min(0.4 * canvas.width);
        let number_width = canvas.widest(self.bars.iter().map(|bar| &bar.shown), Style::BODY) + 10.0;
        let start = canvas.left + name_width.max(66.0) + number_width;
        let top = canvas.y;
        let mut ends = Vec::new();
        for (index, bar) in self.bars.iter().enumerate() {
            let row = canvas.take(height);
            let name = row.with_max_x(row.left() + name_width);
            match &bar.photo {
                Some(photo) => _ = canvas.numbered_photo(name.with_max_x(row.left() + PHOTO_WIDTH).shrink(1.0), photo),
                None => canvas.text_within(name, Align::Min, &bar.name, Style::BODY),
            }
            canvas.text(pos2(start - 6.0, row.center().y), Align::Max, &bar.shown, Style::BODY);
            let track = row.with_min_x(start).shrink2(vec2(0.0, 0.1 * height));
            canvas.fill(track, Shade::EMPTY);
            match &bar.value {
                Ok(value) => ends.push((pos2(self.axis.clamp(*value as f32), -0.5 - index as f32), bar.colour)),
                Err(why) => canvas.text_within(track.shrink(3.0), Align::Min, why, Style::NOTE),
            }
            canvas.explain(row, &bar.exact, &bar.exact);
        }
        let area = Rect::from_min_max(pos2(start, top), pos2(canvas.left + canvas.width, canvas.y));
        let bounds = Rect::from_x_y_ranges(self.axis, -(self.bars.len() as f32)..=0.0);
        let has_bars = !ends.is_empty();
        canvas.marks.push(Mark::Plot { area, bounds, series: vec![Series::Bars { ends, thickness: 0.8 }] });
        self.draw_ticks(canvas, if has_bars { area } else { area.with_min_y(area.bottom()) });
    }

    fn values(&self) -> Vec<Value> {
        let value = |bar: &Bar| Value {
            detail: bar.exact.clone(),
            ..Value::new(&bar.name, &self.measure, bar.value.clone().ok(), &bar.shown)
        };
        self.bars.iter().map(value).collect()
    }
}
