//! Plots with axes. A file gets them as plain marks, and the window as a plot that the pointer can zoom.

use super::canvas::Canvas;
use super::mark::{Axes, Axis, Mark, Notation, Series, Stroke};
use super::style::{Style, Tone};
use emath::{Align, Rangef, Rect, pos2, remap};

/// The room for the ticks' labels, to the left of a plot and below it.
pub const TICK_WIDTH: f32 = 44.0;
pub const TICK_HEIGHT: f32 = 18.0;
/// A label at the very end of an axis would reach into the next plot.
const END_ROOM: f32 = 9.0;

/// Round places on an axis, `step` apart.
pub struct Ticks {
    pub step: f32,
    pub places: Vec<f32>,
}

impl Axis {
    pub const fn new(range: Rangef, notation: Notation) -> Self {
        Self { range, notation }
    }

    /// An axis of numbers with a margin around `values`, which spans at least `least_span`.
    pub fn around(values: impl Iterator<Item = f32> + Clone, least_span: f32) -> Self {
        let values = values.filter(|value| value.is_finite());
        let range = Rangef::new(values.clone().reduce(f32::min).unwrap_or(0.0), values.reduce(f32::max).unwrap_or(1.0));
        Self::new(range.expand((0.05 * range.span()).max((least_span - range.span()) / 2.0)), Notation::NUMBER)
    }

    /// The value that a place stands for.
    pub fn value_at(self, place: f32) -> f32 {
        match self.notation {
            Notation::Number { origin } => origin + place,
            Notation::Rank => 10f32.powf(-place).round(),
            Notation::Unmarked | Notation::Whole | Notation::Percent => place,
        }
    }

    /// The ticks within `shown`, which is `length` points long, at least `gap` points apart.
    fn ticks(self, shown: Rangef, length: f32, gap: f32) -> Ticks {
        let is_whole = matches!(self.notation, Notation::Whole | Notation::Rank);
        let rough = (shown.span() * gap / length).max(if is_whole { 1.0 } else { 1e-6 });
        let decade = 10f32.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0].map(|times| times * decade).into_iter().find(|&step| step >= rough);
        let step = step.unwrap_or(10.0 * decade);
        let first = (shown.min / step - 0.001).ceil();
        let places = (0..=(length / gap) as u16).map(|index| (first + f32::from(index)) * step);
        let is_marked = |place: &f32| *place <= shown.max + 0.001 * step && self.notation != Notation::Unmarked;
        Ticks { step, places: places.filter(is_marked).collect() }
    }

    pub fn ticks_across(self, shown: Rangef, length: f32) -> Ticks {
        let mut ticks = self.ticks(shown, length, (length / 10.0).max(34.0));
        ticks.places.retain(|&place| (shown.max - place) / shown.span() * length >= END_ROOM);
        ticks
    }

    pub fn ticks_up(self, shown: Rangef, length: f32) -> Ticks {
        self.ticks(shown, length, (length / 6.0).max(17.0))
    }

    pub fn tick_text(self, place: f32, step: f32) -> String {
        let decimals = |step: f32| (-step.log10() - 0.001).ceil().max(0.0) as usize;
        // Adding 0 turns -0 into 0.
        let value = self.value_at(place) + 0.0;
        match self.notation {
            Notation::Percent if value == 0.0 => "0".into(),
            Notation::Percent => format!("{:.*}%", decimals(100.0 * step), 100.0 * value),
            _ => format!("{value:.*}", decimals(step)),
        }
    }
}

impl Axes {
    /// Writes each bar's label after its end, or within the bar where there is no room. `shown` fills `area`'s width.
    pub fn label_bars(&self, canvas: &mut Canvas, area: Rect, shown: Rangef) {
        const GAP: f32 = 3.0;
        let bars = self.series.iter().flat_map(|(_, series)| match series {
            Series::Bars { ends, .. } => &ends[..],
            _ => &[],
        });
        for (&(end, fill), label) in bars.zip(&self.bar_labels) {
            let x = area.x_range().clamp(remap(end.x, shown, area.x_range()));
            let y = remap(end.y, self.up.range, area.bottom()..=area.top());
            match x + GAP + canvas.text_width(label, Style::SMALL) <= area.right() {
                true => canvas.text(pos2(x + GAP, y), Align::Min, label, Style::SMALL),
                false => canvas.text(pos2(x - GAP, y), Align::Max, label, Style::SMALL.toned(Tone::On(fill))),
            }
        }
    }
}

impl Canvas<'_> {
    /// Draws the data in `area`. The ticks' labels stand outside it.
    pub fn plot(&mut self, area: Rect, axes: Axes) {
        if self.is_on_screen {
            return self.marks.push(Mark::Axes(area, axes.into()));
        }
        let Axes { across, up, .. } = axes;
        let rule = Stroke::new(1.0, self.palette.rule);
        let Ticks { step, places } = across.ticks_across(across.range, area.width());
        for place in places {
            let x = remap(place, across.range, area.x_range());
            self.marks.push(Mark::Line([pos2(x, area.top()), pos2(x, area.bottom())], rule));
            self.text(
                pos2(x, area.bottom() + TICK_HEIGHT / 2.0),
                Align::Center,
                across.tick_text(place, step),
                Style::NOTE,
            );
        }
        let Ticks { step, places } = up.ticks_up(up.range, area.height());
        for place in places {
            let y = remap(place, up.range, area.bottom()..=area.top());
            self.marks.push(Mark::Line([pos2(area.left(), y), pos2(area.right(), y)], rule));
            self.text(pos2(area.left() - 4.0, y), Align::Max, up.tick_text(place, step), Style::NOTE);
        }
        self.marks.push(Mark::Frame(area, rule));
        let series = axes.series.iter().map(|(_, series)| series.clone()).collect();
        self.marks.push(Mark::Plot { area, bounds: Rect::from_x_y_ranges(across.range, up.range), series });
        axes.label_bars(self, area, across.range);
    }
}

#[test]
fn ticks_are_round_and_named_in_their_notation() {
    let texts = |axis: Axis, length: f32| {
        let Ticks { step, places } = axis.ticks_up(axis.range, length);
        Vec::from_iter(places.into_iter().map(|place| axis.tick_text(place, step)))
    };
    assert_eq!(texts(Axis::new(Rangef::new(0.0, 0.5), Notation::Percent), 60.0), ["0", "20%", "40%"]);
    assert_eq!(texts(Axis::new(Rangef::new(0.0, 4.0), Notation::Number { origin: 19.0 }), 40.0), ["19", "21", "23"]);
    assert_eq!(texts(Axis::new(Rangef::new(-2.2, 0.2), Notation::Rank), 300.0), ["100", "10", "1"]);
}
