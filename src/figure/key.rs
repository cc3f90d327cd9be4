//! A legend, which stands beside its chart and never on it.

use super::canvas::Canvas;
use super::colours::{Rgb, Shade};
use super::mark::{Mark, Marker, Stroke};
use super::photo::heated;
use super::style::Style;
use emath::{Align, Rect, Vec2, pos2, vec2};

const LINE: f32 = 16.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Swatch {
    None,
    Fill(Shade),
    Line(Stroke),
    Marker(Marker, Rgb),
    /// The scale of heat on a photo.
    Heat,
}

impl Swatch {
    fn width(self) -> f32 {
        match self {
            Self::None => 0.0,
            Self::Fill(_) | Self::Marker(..) => 11.0,
            Self::Line(_) => 20.0,
            Self::Heat => 96.0,
        }
    }

    fn draw(self, canvas: &mut Canvas, rect: Rect) {
        match self {
            Self::None => {}
            Self::Fill(shade) => canvas.fill(rect, shade),
            Self::Line(stroke) => canvas.marks.push(Mark::Line([rect.left_center(), rect.right_center()], stroke)),
            Self::Marker(marker, colour) => canvas.marks.push(Mark::Marker(rect.center(), marker, colour)),
            // Each step covers the rest of the one before, so that no seam shows.
            Self::Heat => canvas.marks.extend((0..32u8).map(|step| {
                let heat = f32::from(step) / 31.0;
                Mark::Fill(rect.with_min_x(rect.left() + 3.0 * f32::from(step)), heated(128, heat))
            })),
        }
    }
}

impl Canvas<'_> {
    pub fn key(&mut self, entries: &[(Swatch, String)], style: Style) {
        let mut used = f32::INFINITY;
        for (swatch, text) in entries {
            let indent = swatch.width() + if *swatch == Swatch::None { 0.0 } else { 4.0 };
            let width = (indent + self.text_width(text, style)).min(self.width);
            if used + width > self.width {
                self.y += LINE;
                used = 0.0;
            }
            let rect = Rect::from_min_size(pos2(self.left + used, self.y - LINE), vec2(width, LINE));
            swatch.draw(self, Rect::from_min_size(rect.min + 2.5 * Vec2::Y, vec2(swatch.width(), 11.0)));
            self.text_within(rect.with_min_x(rect.left() + indent), Align::Min, text, style);
            self.name(rect, text);
            used += width + 10.0;
        }
    }
}
