//! Every pass's distribution on shared token rows: bars where there is room for them, and else a heat table.

use super::paragraph::Paragraph;
use crate::figure::axes::TICK_HEIGHT;
use crate::figure::canvas::{Canvas, Spot, Target};
use crate::figure::colours::{Rgb, Shade};
use crate::figure::mark::{Axes, Axis, Notation, Series};
use crate::figure::panels::{Chart, Value, widened};
use crate::figure::photo::Photo;
use crate::figure::style::{Style, Tone};
use crate::glossary::{Term, with_terms};
use emath::{Align, Rangef, Rect, pos2, vec2};

const MOST_LABEL_WIDTH: f32 = 112.0;
const LEAST_BAR_WIDTH: f32 = 58.0;
const LEAST_CELL_WIDTH: f32 = 33.0;
/// Beyond this many, a table is easier to read than bars.
const MOST_BAR_COLUMNS: usize = 9;
const TITLE: f32 = 19.0;
const GLOSS: f32 = 16.0;
/// In a narrower column, a bar's number has no decimals.
const ROOMY_BAR_WIDTH: f32 = 84.0;
/// A token that is further behind its pass's best has no chance, and would squeeze the other bars.
const MOST_LOGIT_SPAN: f32 = 16.0;
const POINTER_HELP: &str = "Click a token to continue the answer from it. To zoom a plot, pinch or scroll with Ctrl held. \
    Drag to move it, and double-click to reset it.";

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum TokenKind {
    Chosen,
    #[default]
    Candidate,
    /// All the tokens that have no row.
    Others,
    Watched,
}

#[derive(Default)]
pub struct TokenRow {
    pub label: String,
    pub kind: TokenKind,
    /// What a click does.
    pub action: String,
    pub hint: String,
}

/// `None` has not been computed, or has no meaning for its row.
#[derive(Debug, Clone, Copy)]
pub struct Chance {
    pub probability: Option<f32>,
    pub logit: Option<f32>,
}

pub struct PassColumn {
    pub name: String,
    /// Stands in for a name that does not fit.
    pub short_name: Option<&'static str>,
    pub gloss: String,
    pub help: String,
    pub colour: Rgb,
    /// What it saw in each place.
    pub photos: Vec<Photo>,
    /// The one of them that tells it from the other passes, for a narrow column.
    pub emblem: Option<Photo>,
    /// Stands in for photos.
    pub remark: String,
    pub is_approximate: bool,
    /// One for each row.
    pub chances: Vec<Chance>,
}

pub struct Distribution {
    pub rows: Vec<TokenRow>,
    pub columns: Vec<PassColumn>,
    pub shows_logits: bool,
}

struct Grid {
    label_width: f32,
    pitch: f32,
    row_height: f32,
    has_bars: bool,
    /// Columns side by side. More go below.
    per_band: usize,
    /// Every column has room for all that its pass saw.
    shows_all_photos: bool,
}

impl TokenRow {
    fn style(&self) -> Style {
        match self.kind {
            TokenKind::Chosen => Style::BOLD,
            TokenKind::Candidate | TokenKind::Watched => Style::BODY,
            TokenKind::Others => Style::BODY.toned(Tone::Weak),
        }
    }
}

impl Distribution {
    /// Every column's axis has this length. Only differences between the logits of one pass matter, so each of those
    /// axes ends at its own pass's best.
    fn span(&self) -> f32 {
        let spread = |column: &PassColumn| match self.shows_logits {
            true => self.best(column).ceil() - self.lengths(column).fold(f32::INFINITY, f32::min),
            false => self.best(column),
        };
        let widest = self.columns.iter().map(spread).fold(0.0, f32::max);
        match self.shows_logits {
            true => (widest + 0.5).ceil().min(MOST_LOGIT_SPAN),
            false => ((4.0 * widest).ceil() / 4.0).clamp(0.25, 1.0),
        }
    }

    fn lengths(&self, column: &PassColumn) -> impl Iterator<Item = f32> {
        column.chances.iter().filter_map(|&chance| self.length(chance))
    }

    fn best(&self, column: &PassColumn) -> f32 {
        self.lengths(column).reduce(f32::max).unwrap_or(0.0)
    }

    fn length(&self, chance: Chance) -> Option<f32> {
        if self.shows_logits { chance.logit } else { chance.probability }.filter(|length| length.is_finite())
    }

    fn grid(&self, canvas: &Canvas) -> Grid {
        let widest = canvas.widest(self.rows.iter().map(|row| &row.label), Style::BOLD);
        let label_width = (widest + 12.0).max(0.1 * canvas.width).min(MOST_LABEL_WIDTH).min(0.23 * canvas.width);
        let room = canvas.width - label_width;
        let columns = self.columns.len();
        let bands = columns.div_ceil(((room / LEAST_CELL_WIDTH) as usize).max(1));
        let per_band = columns.div_ceil(bands);
        let pitch = (room / per_band as f32).floor();
        let has_bars = pitch >= LEAST_BAR_WIDTH && columns <= MOST_BAR_COLUMNS;
        let most_photos = self.columns.iter().map(|column| column.photos.len()).max().unwrap_or(0);
        let shows_all_photos = has_bars && pitch / most_photos as f32 >= 27.0;
        Grid {
            label_width,
            pitch,
            row_height: if has_bars { 19.0 } else { 17.0 },
            has_bars,
            per_band,
            shows_all_photos,
        }
    }

    /// A narrow column has no room for decimals or the percent sign.
    fn number(&self, column: &PassColumn, chance: Chance, is_brief: bool) -> String {
        let about = if column.is_approximate { "~" } else { "" };
        match (chance.logit, chance.probability.map(|probability| 100.0 * probability)) {
            (Some(f32::NEG_INFINITY), _) => if is_brief { "cut" } else { "cut off" }.into(),
            (Some(logit), _) if self.shows_logits => format!("{logit:.*}", if is_brief { 1 } else { 2 }),
            (_, None) => "…".into(),
            (_, Some(_)) if self.shows_logits => String::new(),
            (_, Some(percent)) if is_brief && percent < 0.5 => "·".into(),
            (_, Some(percent)) if is_brief => format!("{about}{percent:.0}"),
            (_, Some(percent)) if percent < 0.1 => "<0.1%".into(),
            (_, Some(percent)) => format!("{about}{percent:.1}%"),
        }
    }

    fn draw_labels(&self, canvas: &mut Canvas, grid: &Grid) {
        for (index, row) in self.rows.iter().enumerate() {
            let rect = canvas.take(grid.row_height).with_max_x(canvas.left + grid.label_width - 3.0);
            canvas.text_within(rect.shrink2(vec2(4.0, 0.0)), Align::Max, &row.label, row.style());
            if row.kind == TokenKind::Chosen {
                canvas.frame(rect);
            }
            if row.kind != TokenKind::Others {
                let target = Some(Target::Item(index));
                canvas.spots.push(Spot { rect, name: row.action.clone(), hint: row.hint.clone(), target });
            }
        }
    }

    /// The column's name, over what its pass saw.
    fn draw_header(&self, canvas: &mut Canvas, grid: &Grid, column: &PassColumn) {
        let top = canvas.take(TITLE);
        let style = if grid.has_bars { Style::BOLD } else { Style::SMALL.bold() }.with_symbols();
        let short_name = column.short_name.filter(|_| canvas.text_width(&column.name, style) > canvas.width);
        canvas.text_within(top.expand2(vec2(1.0, 0.0)), Align::Center, short_name.unwrap_or(&column.name), style);
        if grid.has_bars {
            let line = canvas.take(GLOSS).expand2(vec2(2.0, 0.0));
            canvas.text_within(line, Align::Center, &column.gloss, Style::NOTE);
        }
        let room = canvas.take(if grid.has_bars { 34.0 } else { 30.0 }).shrink2(vec2(0.0, 2.0));
        let photos = if grid.shows_all_photos { &column.photos[..] } else { column.emblem.as_slice() };
        let pitch = (room.width() / photos.len() as f32).min(56.0);
        for (index, photo) in photos.iter().enumerate() {
            let shift = pitch * (index as f32 - (photos.len() - 1) as f32 / 2.0);
            let place = Rect::from_center_size(room.center() + vec2(shift, 0.0), vec2(pitch - 2.0, room.height()));
            canvas.photo(Rect::from_center_size(place.center(), photo.size_within(place.size())), photo);
        }
        if grid.has_bars {
            canvas.text_within(room, Align::Center, &column.remark, Style::NOTE);
        }
        canvas.explain(top | room, &column.name, &column.help);
    }

    fn draw_values(&self, canvas: &mut Canvas, grid: &Grid, column: &PassColumn, span: f32) {
        let area = canvas.take(grid.row_height * self.rows.len() as f32);
        let origin = if self.shows_logits { self.best(column).ceil() - span } else { 0.0 };
        let (mut ends, mut bar_labels) = (Vec::new(), Vec::new());
        for (index, (row, &chance)) in self.rows.iter().zip(&column.chances).enumerate() {
            let corner = area.min + vec2(0.0, grid.row_height * index as f32);
            let rect = Rect::from_min_size(corner, vec2(area.width(), grid.row_height));
            let length = self.length(chance).map_or(0.0, |length| (length - origin).max(0.0));
            let weight = if row.kind == TokenKind::Others { 0.35 } else { 1.0 };
            let number = self.number(column, chance, grid.pitch < ROOMY_BAR_WIDTH);
            if grid.has_bars {
                let fill = canvas.palette.fill(Shade { colour: column.colour, strength: weight });
                ends.push((pos2(length, -0.5 - index as f32), fill));
                bar_labels.push(number);
            } else {
                let strength = weight * if self.shows_logits { (length / span).powi(2) } else { length.sqrt() };
                let shade = Shade { colour: column.colour, strength };
                canvas.cell(rect.shrink2(vec2(0.0, 0.5)), shade, &number, Style::SMALL);
            }
            let exact = exact(row, column, chance);
            canvas.explain(rect, &exact, &exact);
        }
        if grid.has_bars {
            let notation = if self.shows_logits { Notation::Number { origin } } else { Notation::Percent };
            let axes = Axes {
                across: Axis::new(Rangef::new(0.0, span), notation),
                up: Axis::new(Rangef::new(-(self.rows.len() as f32), 0.0), Notation::Unmarked),
                series: vec![(column.name.clone(), Series::Bars { ends, thickness: 0.82 })],
                bar_labels,
                hints: Vec::new(),
            };
            canvas.plot(area, axes);
        }
    }

    fn note(&self, grid: &Grid) -> String {
        let scale = match (self.shows_logits, grid.has_bars) {
            (true, true) => "Logits, on one scale. Each axis ends at its own pass's best.",
            (true, false) => "Logits; the stronger the colour, the higher within its pass.",
            (false, true) => "Probabilities in percent, on one scale.",
            (false, false) => "Probabilities in percent; a dot is under 0.5.",
        };
        let has_emblems = !grid.shows_all_photos && self.columns.iter().any(|column| column.emblem.is_some());
        let emblems = if has_emblems { " A photo is the image that its pass sees clean, or first." } else { "" };
        let is_approximate = self.columns.iter().any(|column| column.is_approximate) && !self.shows_logits;
        let stored = if is_approximate {
            " ~ is approximate: a run file or a remote model gives the likely tokens only."
        } else {
            ""
        };
        format!("{scale} The chosen token is framed; · before a token is a space.{emblems}{stored}")
    }
}

fn exact(row: &TokenRow, column: &PassColumn, chance: Chance) -> String {
    let about = if column.is_approximate { "~" } else { "" };
    let parts = [
        chance.probability.map(|probability| format!("probability {about}{probability:.6}")),
        chance.logit.map(|logit| format!("logit {logit:.4}")),
    ];
    format!("{} in {}: {}", row.label, column.name, parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
}

impl Chart for Distribution {
    fn draw(&self, canvas: &mut Canvas) {
        let grid = self.grid(canvas);
        let (top, span) = (canvas.y, self.span());
        let gap = if grid.has_bars { 8.0 } else { 1.0 };
        for band in self.columns.chunks(grid.per_band) {
            let mut bottom = canvas.y;
            for (index, column) in band.iter().enumerate() {
                let indent = grid.label_width + grid.pitch * index as f32 + gap / 2.0;
                bottom = canvas.column(indent, grid.pitch - gap, |canvas| {
                    self.draw_header(canvas, &grid, column);
                    self.draw_values(canvas, &grid, column, span);
                });
            }
            canvas.y = bottom - grid.row_height * self.rows.len() as f32;
            self.draw_labels(canvas, &grid);
            canvas.y += if grid.has_bars { TICK_HEIGHT } else { 3.0 };
        }
        if !canvas.is_on_screen {
            return Paragraph::note(self.note(&grid)).draw(canvas);
        }
        let help = format!("{} {POINTER_HELP}", self.note(&grid));
        canvas
            .help(pos2(canvas.left, top + TITLE / 2.0), &with_terms(&help, &[Term::Pass, Term::CopyPass, Term::Logit]));
    }

    fn values(&self) -> Vec<Value> {
        let mut values = Vec::new();
        for (index, row) in self.rows.iter().enumerate() {
            for column in &self.columns {
                let chance = column.chances[index];
                let shown = self.number(column, chance, false);
                let value = Value::new(&row.label, &column.name, self.length(chance).map(widened), &shown);
                values.push(Value { detail: if self.shows_logits { "logit" } else { "probability" }.into(), ..value });
            }
        }
        values
    }
}
