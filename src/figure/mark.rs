//! The few things that every painter can draw. Lengths are in the window's points.

use super::colours::Rgb;
use super::photo::Photo;
use super::style::Style;
use emath::{Align, Pos2, Rangef, Rect};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stroke {
    pub width: f32,
    pub colour: Rgb,
    pub is_dashed: bool,
}

impl Stroke {
    pub fn new(width: f32, colour: Rgb) -> Self {
        Self { width, colour, is_dashed: false }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Marker {
    Circle,
    Diamond,
}

impl Marker {
    pub fn radius(self) -> f32 {
        match self {
            Self::Circle => 5.5,
            Self::Diamond => 4.0,
        }
    }
}

/// A plot's data in its own units, with y upwards.
#[derive(Debug, Clone, PartialEq)]
pub enum Series {
    /// Each reaches from x = 0 to its point.
    Bars {
        ends: Vec<(Pos2, Rgb)>,
        thickness: f32,
    },
    Line(Vec<Pos2>, Stroke),
    Points(Vec<Pos2>, Marker, Rgb),
}

/// What the places on an axis stand for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Notation {
    /// The axis has no ticks.
    Unmarked,
    /// The place 0 is `origin`.
    Number {
        origin: f32,
    },
    Whole,
    /// The place 1 is 100%.
    Percent,
    /// The place −n is the rank 10ⁿ, so that the best is on top.
    Rank,
}

impl Notation {
    pub const NUMBER: Self = Self::Number { origin: 0.0 };
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Axis {
    pub range: Rangef,
    pub notation: Notation,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Axes {
    pub across: Axis,
    pub up: Axis,
    /// Each with its name. The later ones lie on top.
    pub series: Vec<(String, Series)>,
    /// One for each bar.
    pub bar_labels: Vec<String>,
    /// What the pointer is told near each of these places across. Without any, it is told the point that it is on.
    pub hints: Vec<(f32, String)>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Mark {
    Fill(Rect, Rgb),
    /// A fill whose short sides are half circles.
    Pill(Rect, Rgb),
    /// Inside the rectangle.
    Frame(Rect, Stroke),
    Line([Pos2; 2], Stroke),
    Marker(Pos2, Marker, Rgb),
    /// One line, whose middle is at the height of `at`.
    Text {
        at: Pos2,
        align: Align,
        text: String,
        style: Style,
    },
    Photo(Rect, Photo),
    /// `bounds`, in the series' units, fill `area`.
    Plot {
        area: Rect,
        bounds: Rect,
        series: Vec<Series>,
    },
    /// Only on screen. `Canvas::plot` gives a file the same in other marks.
    Axes(Rect, Box<Axes>),
}
