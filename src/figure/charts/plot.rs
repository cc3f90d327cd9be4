//! Lines or points on two axes, under their key.

use crate::figure::axes::{TICK_HEIGHT, TICK_WIDTH};
use crate::figure::canvas::Canvas;
use crate::figure::key::Swatch;
use crate::figure::mark::{Axes, Series};
use crate::figure::panels::{Chart, Value, widened};
use crate::figure::style::Style;
use emath::Align;

pub struct Plot {
    /// For screen readers.
    pub name: String,
    /// Empty for none.
    pub across_name: String,
    pub up_name: String,
    /// A series without a name is a guide, and has no entry in the key and no values.
    pub axes: Axes,
    /// The style of the series' names. `None` leaves them out.
    pub key: Option<Style>,
    pub height: f32,
}

impl Plot {
    fn named_series(&self) -> impl Iterator<Item = &(String, Series)> {
        self.axes.series.iter().filter(|(name, _)| !name.is_empty())
    }
}

impl Chart for Plot {
    fn draw(&self, canvas: &mut Canvas) {
        let swatch = |(name, series): &(String, Series)| match *series {
            Series::Line(_, stroke) => (Swatch::Line(stroke), name.clone()),
            Series::Points(_, marker, colour) => (Swatch::Marker(marker, colour), name.clone()),
            Series::Bars { .. } => (Swatch::None, name.clone()),
        };
        let series = self.named_series().filter(|_| self.key.is_some()).map(swatch);
        let entries = Vec::from_iter([(Swatch::None, self.up_name.clone())].into_iter().chain(series));
        canvas.key(&entries, self.key.unwrap_or(Style::SMALL));
        // The top tick's label reaches above the plot.
        canvas.y += 7.0;
        let area = canvas.take(self.height).with_min_x(canvas.left + TICK_WIDTH);
        canvas.plot(area, self.axes.clone());
        canvas.name(area, &self.name);
        canvas.y += TICK_HEIGHT;
        if !self.across_name.is_empty() {
            let line = canvas.take(Style::SMALL.line_height()).with_min_x(area.left());
            canvas.text_within(line, Align::Center, &self.across_name, Style::SMALL);
        }
    }

    fn values(&self) -> Vec<Value> {
        let mut values = Vec::new();
        for (name, series) in self.named_series() {
            let (Series::Line(points, _) | Series::Points(points, ..)) = series else { continue };
            for point in points {
                let number = widened(self.axes.up.value_at(point.y));
                let value = Value::new(&point.x.to_string(), &format!("{name}: {}", self.up_name), Some(number), "");
                values.push(Value { detail: self.across_name.clone(), ..value });
            }
        }
        values
    }
}
