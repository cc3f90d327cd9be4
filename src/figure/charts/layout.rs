//! Charts made of other charts.

use super::paragraph::Paragraph;
use crate::figure::canvas::Canvas;
use crate::figure::panels::{Chart, Value};
use crate::figure::photo::Photo;
use crate::figure::style::Style;
use emath::{Rect, Vec2, pos2, vec2};

const GAP: f32 = 3.0;
const GUTTER: f32 = 16.0;
/// In less than this width, nothing stands side by side.
const WIDE: f32 = 600.0;

/// Charts one under the other, each with an optional heading to its left.
#[derive(Default)]
pub struct Stack(Vec<(Option<String>, Box<dyn Chart>)>);

impl Stack {
    pub fn of(chart: impl Chart + 'static) -> Self {
        Self::default().and(chart)
    }

    /// `None` if there are no `charts`.
    pub fn of_any(charts: impl IntoIterator<Item = impl Chart + 'static>) -> Option<Self> {
        Some(Self::default().and_all(charts)).filter(|stack| !stack.0.is_empty())
    }

    pub fn and(self, chart: impl Chart + 'static) -> Self {
        self.and_all([chart])
    }

    pub fn and_all(mut self, charts: impl IntoIterator<Item = impl Chart + 'static>) -> Self {
        self.0.extend(charts.into_iter().map(|chart| (None, Box::new(chart) as Box<dyn Chart>)));
        self
    }

    pub fn and_headed(mut self, heading: impl Into<String>, chart: impl Chart + 'static) -> Self {
        self.0.push((Some(heading.into()), Box::new(chart)));
        self
    }
}

impl Chart for Stack {
    fn draw(&self, canvas: &mut Canvas) {
        let widest = canvas.widest(self.0.iter().filter_map(|(heading, _)| heading.as_ref()), Style::BOLD);
        let indent = widest.max(58.0).min(0.23 * canvas.width) + 8.0;
        for (index, (heading, chart)) in self.0.iter().enumerate() {
            canvas.y += if index == 0 { 0.0 } else { GAP };
            let Some(heading) = heading else {
                chart.draw(canvas);
                continue;
            };
            let heading_end = canvas.column(0.0, indent - 8.0, |canvas| Paragraph::bold(heading).draw(canvas));
            canvas.y = heading_end.max(canvas.column(indent, canvas.width - indent, |canvas| chart.draw(canvas)));
        }
    }

    fn values(&self) -> Vec<Value> {
        let mut values = Vec::new();
        for (heading, chart) in &self.0 {
            let headed = |value: Value| match heading {
                Some(heading) => Value { row: heading.clone(), column: value.row.clone() + &value.column, ..value },
                None => value,
            };
            values.extend(chart.values().into_iter().map(headed));
        }
        values
    }
}

/// Two charts, side by side where there is room.
pub struct Beside {
    left: Box<dyn Chart>,
    right: Box<dyn Chart>,
    left_share: f32,
}

impl Beside {
    pub fn new(left: impl Chart + 'static, right: impl Chart + 'static, left_share: f32) -> Self {
        Self { left: Box::new(left), right: Box::new(right), left_share }
    }
}

impl Chart for Beside {
    fn draw(&self, canvas: &mut Canvas) {
        if canvas.width < WIDE {
            self.left.draw(canvas);
            canvas.y += GAP;
            return self.right.draw(canvas);
        }
        let indent = (self.left_share * canvas.width).round();
        let left_end = canvas.column(0.0, indent - GUTTER, |canvas| self.left.draw(canvas));
        canvas.y = left_end.max(canvas.column(indent, canvas.width - indent, |canvas| self.right.draw(canvas)));
    }

    fn values(&self) -> Vec<Value> {
        [self.left.values(), self.right.values()].concat()
    }
}

/// Text with the photos that it is about to its left.
pub struct Illustrated {
    pub photos: Vec<Photo>,
    pub body: Stack,
}

impl Chart for Illustrated {
    fn draw(&self, canvas: &mut Canvas) {
        let room = if canvas.width < WIDE { vec2(70.0, 46.0) } else { vec2(100.0, 64.0) };
        let pitch = room + Vec2::splat(4.0);
        let per_line = if canvas.width < WIDE { 2 } else { 3 }.min(self.photos.len()).max(1);
        let corner = pos2(canvas.left, canvas.y);
        for (index, photo) in self.photos.iter().enumerate() {
            let place = pitch * vec2((index % per_line) as f32, (index / per_line) as f32);
            let rect = canvas.numbered_photo(Rect::from_min_size(corner + place, room), photo);
            canvas.explain(rect, photo.name(), photo.name());
        }
        let photos_end = corner.y + pitch.y * self.photos.len().div_ceil(per_line) as f32;
        let indent = pitch.x * per_line as f32 + 6.0;
        canvas.y = photos_end.max(canvas.column(indent, canvas.width - indent, |canvas| self.body.draw(canvas)));
    }

    fn values(&self) -> Vec<Value> {
        let names: Vec<String> = self.photos.iter().map(Photo::name).collect();
        let mut values = self.body.values();
        for value in &mut values {
            value.detail = names.join("; ");
        }
        values
    }
}
