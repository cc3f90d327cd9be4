//! A grid of shaded cells. Columns that do not fit go into a further band below, so that none is out of sight.

use crate::figure::canvas::{Canvas, Spot, Target};
use crate::figure::colours::Shade;
use crate::figure::key::Swatch;
use crate::figure::mark::{Mark, Marker};
use crate::figure::panels::{Chart, Value};
use crate::figure::photo::Photo;
use crate::figure::style::{Style, Tone};
use emath::{Align, Rangef, Rect, Vec2, pos2, vec2};
use std::ops::Range;

const PHOTO_WIDTH: f32 = 66.0;
const PHOTO_HEIGHT: f32 = 46.0;

#[derive(Default)]
pub struct Heading {
    pub text: String,
    /// A row's reaches down to the next row that has one.
    pub photo: Option<Photo>,
}

impl Heading {
    pub fn of(text: impl Into<String>) -> Self {
        Self { text: text.into(), photo: None }
    }
}

#[derive(Default)]
pub struct Cell {
    pub shown: String,
    /// `None` until it has a value.
    pub shade: Option<Shade>,
    pub number: Option<f64>,
    /// All that it says, in words.
    pub name: String,
    pub is_selected: bool,
    pub has_dot: bool,
}

pub struct HeatTable {
    pub columns: Vec<Heading>,
    /// A row may be short, and may have gaps.
    pub rows: Vec<(Heading, Vec<Option<Cell>>)>,
    /// Cells fill the width, as far as these limits allow.
    pub cell_widths: Rangef,
    pub row_height: f32,
    pub key: Vec<(Swatch, String)>,
}

impl HeatTable {
    /// The image that a row belongs to, and its text.
    fn row_name(&self, row: usize) -> String {
        let photo = self.rows[..=row].iter().rev().find_map(|(heading, _)| heading.photo.as_ref());
        heading_name(photo, &self.rows[row].0.text)
    }

    fn draw_column_headings(&self, canvas: &mut Canvas, band: Range<usize>, left: f32, pitch: f32) {
        let has_photos = self.columns.iter().any(|heading| heading.photo.is_some());
        // In narrow columns each word has a line of its own.
        let is_split = canvas.widest(self.columns.iter().map(|heading| &heading.text), Style::SMALL) > pitch - 4.0;
        let strip = canvas.take(if has_photos {
            PHOTO_HEIGHT
        } else if is_split {
            28.0
        } else {
            17.0
        });
        for (place, Heading { text, photo }) in self.columns[band].iter().enumerate() {
            let room = Rect::from_min_size(
                pos2(left + pitch * place as f32, strip.top()),
                vec2(pitch - 1.0, strip.height() - 2.0),
            );
            match (photo, text.split_once(' ').filter(|_| is_split)) {
                (Some(photo), _) => _ = canvas.numbered_photo(room, photo),
                (None, Some((first, second))) => {
                    let (upper, lower) = room.split_top_bottom_at_fraction(0.5);
                    canvas.text(upper.center(), Align::Center, first, Style::SMALL);
                    canvas.text(lower.center(), Align::Center, second, Style::SMALL);
                }
                (None, None) => canvas.text(room.center(), Align::Center, text, Style::SMALL),
            }
        }
    }

    fn draw_row_heading(&self, canvas: &mut Canvas, row: usize, room: Rect, photo_width: f32) {
        let Heading { text, photo } = &self.rows[row].0;
        if let Some(photo) = photo {
            let span = 1 + self.rows[row + 1..].iter().take_while(|(heading, _)| heading.photo.is_none()).count();
            let size = vec2(photo_width - 3.0, room.height() * span as f32 - 2.0);
            let rect = canvas.numbered_photo(Rect::from_min_size(room.min, size), photo);
            canvas.explain(rect, photo.name(), photo.name());
        }
        canvas.text(room.right_center() - vec2(4.0, 0.0), Align::Max, text, Style::SMALL);
    }
}

fn heading_name(photo: Option<&Photo>, text: &str) -> String {
    let image = photo.and_then(|photo| photo.image).map_or(String::new(), |image| format!("image {}", image + 1));
    format!("{image} {text}").trim().into()
}

fn draw_cell(canvas: &mut Canvas, rect: Rect, cell: &Cell) {
    let shade = cell.shade.unwrap_or(Shade::EMPTY);
    canvas.cell(rect, shade, &cell.shown, Style::SMALL);
    if cell.has_dot {
        let ink = canvas.palette.ink(Tone::On(canvas.palette.fill(shade)));
        canvas.marks.push(Mark::Marker(rect.right_top() + vec2(-4.0, 4.0), Marker::Diamond, ink));
    }
    if cell.is_selected {
        canvas.frame(rect.expand(1.0));
    }
}

impl Chart for HeatTable {
    fn draw(&self, canvas: &mut Canvas) {
        let has_photos = self.rows.iter().any(|(heading, _)| heading.photo.is_some());
        let photo_width = if has_photos { PHOTO_WIDTH.min(0.13 * canvas.width) } else { 0.0 };
        let heading_width =
            photo_width + canvas.widest(self.rows.iter().map(|(heading, _)| &heading.text), Style::SMALL) + 6.0;
        let room = canvas.width - heading_width;
        let columns = self.columns.len();
        let per_band = columns.div_ceil(columns.div_ceil(((room / self.cell_widths.min) as usize).max(1)));
        let pitch = vec2((room / per_band as f32).min(self.cell_widths.max).floor(), self.row_height);
        let left = canvas.left + heading_width;
        for first in (0..columns).step_by(per_band) {
            let band = first..columns.min(first + per_band);
            self.draw_column_headings(canvas, band.clone(), left, pitch.x);
            for (row, (heading, cells)) in self.rows.iter().enumerate() {
                let starts_a_group = row > 0 && heading.photo.is_some() && self.rows[row - 1].0.photo.is_none();
                canvas.y += if starts_a_group { 4.0 } else { 0.0 };
                let strip = canvas.take(pitch.y);
                self.draw_row_heading(canvas, row, strip.with_max_x(left), photo_width);
                for (column, cell) in band.clone().filter_map(|column| Some((column, cells.get(column)?.as_ref()?))) {
                    let corner = pos2(left + pitch.x * (column - first) as f32, strip.top());
                    let rect = Rect::from_min_size(corner, pitch - Vec2::splat(2.0));
                    draw_cell(canvas, rect, cell);
                    let target = Some(Target::Cell { row, column });
                    canvas.spots.push(Spot { rect, name: cell.name.clone(), hint: cell.name.clone(), target });
                }
            }
            canvas.y += 2.0;
        }
        canvas.key(&self.key, Style::SMALL);
    }

    fn values(&self) -> Vec<Value> {
        let mut values = Vec::new();
        for (row, (_, cells)) in self.rows.iter().enumerate() {
            for (heading, cell) in self.columns.iter().zip(cells) {
                let Some(cell) = cell else { continue };
                let column = heading_name(heading.photo.as_ref(), &heading.text);
                let value = Value::new(&self.row_name(row), &column, cell.number, &cell.shown);
                values.push(Value { detail: cell.name.clone(), ..value });
            }
        }
        values
    }
}
