//! Text in columns. It wraps, and columns that still do not fit go into a further band below.

use crate::figure::canvas::{Canvas, SIGN_ROOM};
use crate::figure::colours::Shade;
use crate::figure::mark::Mark;
use crate::figure::panels::{Chart, Value};
use crate::figure::photo::Photo;
use crate::figure::style::{Style, Tone};
use emath::{Rect, Vec2, pos2, vec2};

const GUTTER: f32 = 12.0;
/// A column is wrapped to no less.
const LEAST_WIDTH: f32 = 76.0;
/// The least width of a column of sentences, whose longest is over `PROSE` wide.
const LEAST_PROSE_WIDTH: f32 = 140.0;
const PROSE: f32 = 350.0;
const PHOTO: Vec2 = vec2(76.0, 44.0);

pub struct Entry {
    pub text: String,
    pub style: Style,
    pub number: Option<f64>,
    /// In place of the text.
    pub photo: Option<Photo>,
    /// For screen readers, where the text alone says too little.
    pub name: Option<String>,
}

impl Entry {
    pub fn of(text: &str) -> Self {
        Self::styled(text, Style::BODY)
    }

    pub fn styled(text: &str, style: Style) -> Self {
        Self { text: text.trim().into(), style, number: None, photo: None, name: None }
    }

    fn width(&self, canvas: &Canvas) -> f32 {
        if self.photo.is_some() {
            return PHOTO.x;
        }
        let sign = if self.style.tone == Tone::Warning { SIGN_ROOM } else { 0.0 };
        sign + canvas.text_width(&self.text, self.style)
    }

    fn draw(&self, canvas: &mut Canvas) {
        let rect = match &self.photo {
            Some(photo) => {
                let room = canvas.take(PHOTO.y);
                canvas.numbered_photo(room.with_max_x(room.left() + PHOTO.x.min(room.width())), photo)
            }
            None => canvas.lines(&self.text, self.style),
        };
        canvas.name(rect, self.name.as_ref().unwrap_or(&self.text));
    }
}

/// The first row holds the columns' names, and the first column the rows'.
pub struct Table(pub Vec<Vec<Entry>>);

/// Narrows the widest columns until all fit in `room`.
fn narrowed(natural: &[f32], room: f32) -> Vec<f32> {
    let mut ascending = natural.to_vec();
    ascending.sort_by(f32::total_cmp);
    let mut left = room - GUTTER * (natural.len() - 1) as f32;
    for (done, width) in ascending.into_iter().enumerate() {
        let even_share = left / (natural.len() - done) as f32;
        if width > even_share {
            return natural.iter().map(|width| width.min(even_share)).collect();
        }
        left -= width;
    }
    natural.to_vec()
}

impl Table {
    pub fn headed<'a>(columns: impl IntoIterator<Item = &'a str>, rows: impl IntoIterator<Item = Vec<Entry>>) -> Self {
        let header = columns.into_iter().map(|name| Entry::styled(name, Style::NOTE)).collect();
        Self([header].into_iter().chain(rows).collect())
    }

    /// Each band's columns, which start with the first.
    fn bands(natural: &[f32], room: f32) -> Vec<Vec<usize>> {
        let least = |column: usize| {
            GUTTER + if natural[column] > PROSE { LEAST_PROSE_WIDTH } else { natural[column].min(LEAST_WIDTH) }
        };
        let mut bands: Vec<Vec<usize>> = Vec::new();
        for column in 1..natural.len() {
            let has_room =
                |band: &&mut Vec<usize>| band.iter().copied().map(least).sum::<f32>() + least(column) <= room + GUTTER;
            match bands.last_mut().filter(has_room) {
                Some(band) => band.push(column),
                None => bands.push(vec![0, column]),
            }
        }
        bands
    }
}

impl Chart for Table {
    fn draw(&self, canvas: &mut Canvas) {
        let widest =
            |column: usize| self.0.iter().filter_map(|row| Some(row.get(column)?.width(canvas))).fold(1.0, f32::max);
        let natural: Vec<f32> = (0..self.0[0].len()).map(widest).collect();
        for band in Self::bands(&natural, canvas.width - 4.0) {
            let widths = narrowed(&band.iter().map(|&column| natural[column]).collect::<Vec<_>>(), canvas.width - 4.0);
            for (index, row) in self.0.iter().enumerate() {
                let first_mark = canvas.marks.len();
                let corner = pos2(canvas.left, canvas.y);
                canvas.y += 1.0;
                let mut indent = 2.0;
                let mut bottom = canvas.y;
                for (&column, &width) in band.iter().zip(&widths) {
                    if let Some(entry) = row.get(column) {
                        bottom = bottom.max(canvas.column(indent, width, |canvas| entry.draw(canvas)));
                    }
                    indent += width + GUTTER;
                }
                canvas.y = bottom + 1.0;
                if index % 2 == 1 {
                    let stripe = Rect::from_min_max(corner, pos2(corner.x + indent - GUTTER + 2.0, canvas.y));
                    canvas.marks.insert(first_mark, Mark::Fill(stripe, canvas.palette.fill(Shade::EMPTY)));
                }
            }
            canvas.y += 3.0;
        }
    }

    fn values(&self) -> Vec<Value> {
        let mut values = Vec::new();
        for row in &self.0[1..] {
            for (column, entry) in self.0[0].iter().zip(row).skip(1).filter(|(_, entry)| !entry.text.is_empty()) {
                values.push(Value::new(&row[0].text, &column.text, entry.number, &entry.text));
            }
        }
        values
    }
}

#[test]
fn only_the_widest_columns_are_narrowed() {
    assert_eq!(narrowed(&[20.0, 500.0, 300.0], 244.0), [20.0, 100.0, 100.0]);
    assert_eq!(narrowed(&[20.0, 50.0], 244.0), [20.0, 50.0]);
}
