//! Lines or points on two axes, under their key.

use crate::figure::canvas::Canvas;
use crate::figure::colours::mix;
use crate::figure::key::Swatch;
use crate::figure::mark::{Mark, Series, Stroke};
use crate::figure::panels::{Chart, Value, widened};
use crate::figure::style::Style;
use emath::{Align, Rangef, Rect, pos2, remap};

const TICK_ROOM: f32 = 46.0;

pub struct PlotAxis {
    /// Empty for none.
    pub name: String,
    pub range: Rangef,
    pub ticks: Vec<(f32, String)>,
    /// From a place on the axis to the value that it stands for.
    pub value_at: fn(f32) -> f32,
}

impl PlotAxis {
    /// An axis with round ticks, none closer than `least_step`, and a margin around `values`.
    pub fn around(name: impl Into<String>, values: impl Iterator<Item = f32> + Clone, least_step: f32) -> Self {
        let values = values.filter(|value| value.is_finite());
        let low = values.clone().reduce(f32::min).unwrap_or(0.0);
        let high = values.reduce(f32::max).unwrap_or(1.0);
        let rough = ((high - low) / 6.0).max(least_step);
        let decade = 10f32.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0]
            .map(|times| times * decade)
            .into_iter()
            .find(|&step| step >= rough)
            .unwrap_or(10.0 * decade);
        let range = Rangef::new(low, high).expand(if high - low < step { step } else { 0.05 * (high - low) });
        let decimals = (-step.log10() - 0.001).ceil().max(0.0) as usize;
        let places =
            ((range.min / step).ceil() as i32..=(range.max / step).floor() as i32).map(|index| index as f32 * step);
        let ticks = places.map(|at| (at, format!("{at:.decimals$}"))).collect();
        Self { name: name.into(), range, ticks, value_at: |at| at }
    }
}

pub struct Plot {
    /// For screen readers.
    pub name: String,
    pub across: PlotAxis,
    pub up: PlotAxis,
    /// The later ones lie on top.
    pub series: Vec<(String, Series)>,
    pub has_key: bool,
    pub height: f32,
    /// What the pointer is told at each whole number across.
    pub hints: Vec<String>,
}

impl Chart for Plot {
    fn draw(&self, canvas: &mut Canvas) {
        let swatch = |(name, series): &(String, Series)| match *series {
            Series::Line(_, stroke) => (Swatch::Line(stroke), name.clone()),
            Series::Points(_, marker, colour) => (Swatch::Marker(marker, colour), name.clone()),
            Series::Bars { .. } => (Swatch::None, name.clone()),
        };
        let series = self.series.iter().filter(|_| self.has_key).map(swatch);
        canvas.key(&[(Swatch::None, self.up.name.clone())].into_iter().chain(series).collect::<Vec<_>>());
        canvas.y += 3.0;
        let area = canvas.take(self.height).with_min_x(canvas.left + TICK_ROOM);
        let rule = Stroke::new(1.0, mix(canvas.palette.paper, canvas.palette.text, 0.18));
        let x_of = |at: f32| remap(at, self.across.range, area.x_range());
        for (at, text) in &self.up.ticks {
            let y = remap(*at, self.up.range, area.bottom()..=area.top());
            canvas.marks.push(Mark::Line([pos2(area.left(), y), pos2(area.right(), y)], rule));
            canvas.text(pos2(area.left() - 4.0, y), Align::Max, text, Style::NOTE);
        }
        canvas.marks.push(Mark::Frame(area, rule));
        let bounds = Rect::from_x_y_ranges(self.across.range, self.up.range);
        canvas.marks.push(Mark::Plot {
            area,
            bounds,
            series: self.series.iter().map(|(_, series)| series.clone()).collect(),
        });
        canvas.name(area, &self.name);
        for (index, hint) in self.hints.iter().enumerate() {
            canvas.explain(
                Rect::from_x_y_ranges(x_of(index as f32 - 0.5)..=x_of(index as f32 + 0.5), area.y_range()),
                "",
                hint,
            );
        }
        if !self.across.name.is_empty() {
            let line = canvas.take(16.0);
            for (at, text) in &self.across.ticks {
                let half = canvas.text_width(text, Style::NOTE) / 2.0;
                canvas.text(
                    pos2(x_of(*at).min(line.right() - half), line.center().y),
                    Align::Center,
                    text,
                    Style::NOTE,
                );
            }
            let line = canvas.take(15.0).with_min_x(area.left());
            canvas.text_within(line, Align::Center, &self.across.name, Style::SMALL);
        }
    }

    fn values(&self) -> Vec<Value> {
        let mut values = Vec::new();
        for (name, series) in &self.series {
            let (Series::Line(points, _) | Series::Points(points, ..)) = series else { continue };
            for point in points {
                let number = widened((self.up.value_at)(point.y));
                let value = Value::new(&point.x.to_string(), &format!("{name}: {}", self.up.name), Some(number), "");
                values.push(Value { detail: self.across.name.clone(), ..value });
            }
        }
        values
    }
}
