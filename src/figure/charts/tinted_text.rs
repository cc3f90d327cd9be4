//! An answer, piece by piece, with its words tinted by their source.

use super::text_flow::{Cluster, break_lines, clusters, left_edges};
use crate::figure::canvas::{Canvas, Spot, Target};
use crate::figure::colours::{LEAK_COLOUR, Shade, image_colour};
use crate::figure::direction::main_direction;
use crate::figure::mark::{Mark, Stroke};
use crate::figure::panels::{Chart, Value};
use crate::figure::style::{Style, Tone};
use emath::{Align, Rect, pos2, vec2};
use std::ops::Range;
use unicode_bidi::Level;

/// The parting bar has room of its own, so that it hides no comma.
const BAR_ROOM: f32 = 9.0;
/// The room beyond the space before a word, so that a frame or a tint touches no neighbour.
const WORD_ROOM: f32 = 1.5;
/// The room of a part's badge, beyond its text.
const BADGE_ROOM: f32 = 12.0;
/// The width of a space at the start of a line, and of a line break, so that it can be clicked.
const INDENT: f32 = 5.0;

#[derive(Debug, Clone, Copy)]
pub struct Tint {
    /// `None` for a leaked word that no one image gives.
    pub image: Option<usize>,
    pub is_leaked: bool,
    /// The word ends here, and has its image's number.
    pub ends_word: bool,
}

/// A bar before the piece at which two answers part.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Parting {
    Favourite,
    /// Both favoured the same token, and sampling drew two different ones.
    Draw,
}

#[derive(Debug, Clone, Default)]
pub struct Piece {
    /// Empty for a token whose character the next one completes.
    pub text: String,
    /// It is leakscope's, such as "[end]", and not the model's.
    pub is_remark: bool,
    pub tint: Option<Tint>,
    pub parting: Option<Parting>,
    /// A part of the answer starts here, and is about these images.
    pub part: Option<Vec<usize>>,
    pub is_forced: bool,
    pub is_selected: bool,
    /// A piece with a name can be clicked.
    pub name: String,
    pub hint: String,
}

pub struct TintedText {
    pub pieces: Vec<Piece>,
    pub style: Style,
}

impl Piece {
    pub fn remark(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_remark: true, ..Self::default() }
    }

    /// What the pieces of `cluster` look like together.
    fn joined(pieces: &[Self], cluster: &Cluster) -> Self {
        let pieces = &pieces[cluster.tokens.clone()];
        let tints = || pieces.iter().filter_map(|piece| piece.tint);
        Self {
            text: cluster.text.clone(),
            is_remark: pieces[pieces.len() - 1].is_remark,
            tint: tints().find(|tint| tint.ends_word).or(tints().next()),
            parting: pieces.iter().find_map(|piece| piece.parting),
            part: pieces.iter().find_map(|piece| piece.part.clone()),
            is_forced: pieces.iter().any(|piece| piece.is_forced),
            is_selected: pieces.iter().any(|piece| piece.is_selected),
            ..Self::default()
        }
    }

    fn number(&self) -> Option<String> {
        self.tint
            .filter(|tint| tint.ends_word)
            .map(|tint| tint.image.map_or("?".into(), |image| (image + 1).to_string()))
    }

    /// What the badge before a part says.
    fn badge(&self) -> Option<String> {
        let numbers: Vec<String> = self.part.as_ref()?.iter().map(|image| (image + 1).to_string()).collect();
        Some(format!("about {}", if numbers.is_empty() { "?".into() } else { numbers.join(",") }))
    }
}

/// A cluster, measured. The room before it is apart from its body, since the two may run in opposite directions.
struct Measured {
    piece: Piece,
    lead_width: f32,
    body_width: f32,
}

impl TintedText {
    fn style(&self, piece: &Piece) -> Style {
        if piece.is_remark { Style::NOTE } else { self.style }
    }

    fn measure(&self, canvas: &Canvas, cluster: &Cluster) -> Measured {
        let mut piece = Piece::joined(&self.pieces, cluster);
        let style = self.style(&piece);
        let mut lead_width = piece.parting.map_or(0.0, |_| BAR_ROOM) + cluster.indent as f32 * INDENT;
        lead_width += piece.badge().map_or(0.0, |badge| canvas.text_width(&badge, Style::SMALL) + BADGE_ROOM);
        if piece.text.starts_with(' ') {
            lead_width += WORD_ROOM;
            if cluster.level.is_rtl() || cluster.lead_level != cluster.level {
                piece.text.remove(0);
                lead_width += canvas.text_width(" ", style);
            }
        }
        let number = piece.number().map_or(0.0, |number| canvas.text_width(&number, Style::SMALL) + 4.0);
        let line_break = if cluster.breaks > 0 { INDENT } else { 0.0 };
        Measured { body_width: canvas.text_width(&piece.text, style) + number + line_break, lead_width, piece }
    }

    fn draw_piece(&self, canvas: &mut Canvas, piece: &Piece, rect: Rect, level: Level) {
        let mut style = self.style(piece);
        if let Some(Tint { image, is_leaked, .. }) = piece.tint {
            let shade =
                Shade { colour: image.map_or(LEAK_COLOUR, image_colour), strength: if is_leaked { 1.0 } else { 0.25 } };
            // The pieces of a word overlap, so that no seam shows.
            let blank = if piece.text.starts_with(' ') { 1.0 } else { -0.3 };
            canvas.fill(rect.with_min_x(rect.left() + blank), shade);
            style.tone = Tone::On(canvas.palette.fill(shade));
        }
        let [left, right] = [(rect.left_center(), Align::Min, 2.0), (rect.right_center(), Align::Max, -2.0)];
        let ((start, text_align, _), (end, number_align, inset)) =
            if level.is_rtl() { (right, left) } else { (left, right) };
        canvas.directed_text(start, text_align, piece.text.clone(), style, level);
        let number = piece.number().unwrap_or_default();
        canvas.text(end + vec2(inset, 3.0), number_align, number, Style::SMALL.toned(style.tone));
        if piece.is_forced {
            let stroke = Stroke::new(1.0, canvas.palette.ink(style.tone));
            canvas
                .marks
                .push(Mark::Line([rect.left_bottom(), rect.right_bottom()].map(|end| end - vec2(0.0, 1.0)), stroke));
        }
    }

    /// The tokens of `cluster` share its room equally, so that each can be clicked.
    fn add_spots(&self, canvas: &mut Canvas, cluster: &Cluster, room: Rect) {
        let count = cluster.tokens.len();
        let size = vec2(room.width() / count as f32, room.height());
        for (place, token) in cluster.tokens.clone().enumerate() {
            let Piece { name, hint, .. } = &self.pieces[token];
            let place = if cluster.level.is_rtl() { count - 1 - place } else { place };
            let rect = Rect::from_min_size(room.min + vec2(place as f32 * size.x, 0.0), size);
            let spot = || Spot { rect, name: name.clone(), hint: hint.clone(), target: Some(Target::Token(token)) };
            canvas.spots.extend((!name.is_empty()).then(spot));
        }
    }
}

/// Draws the parting bar at the start of `room`.
fn draw_bar(canvas: &mut Canvas, parting: Parting, room: Rect, level: Level) {
    let stroke = match parting {
        Parting::Favourite => Stroke::new(2.0, canvas.palette.strong),
        Parting::Draw => Stroke { is_dashed: true, ..Stroke::new(2.0, canvas.palette.weak) },
    };
    let across = if level.is_rtl() { room.right() - BAR_ROOM / 2.0 } else { room.left() + BAR_ROOM / 2.0 };
    canvas.marks.push(Mark::Line([pos2(across, room.top()), pos2(across, room.bottom())], stroke));
}

/// Draws a part's badge at the end of `room`, which lies before the part.
fn draw_badge(canvas: &mut Canvas, badge: String, room: Rect) {
    let width = canvas.text_width(&badge, Style::SMALL) + BADGE_ROOM / 2.0;
    let rect = room.with_min_x(room.right() - width - 2.0).with_max_x(room.right() - 2.0).shrink2(vec2(0.0, 2.0));
    canvas.fill(rect, Shade::EMPTY);
    canvas.text(rect.center(), Align::Center, badge, Style::SMALL);
}

impl Chart for TintedText {
    fn draw(&self, canvas: &mut Canvas) {
        let height = self.style.line_height();
        let texts: Vec<&str> = self.pieces.iter().map(|piece| piece.text.as_str()).collect();
        // Our notes, such as that an answer was cut, have no say in its direction.
        let words = self.pieces.iter().filter(|piece| !piece.is_remark);
        let direction = main_direction(&String::from_iter(words.map(|piece| piece.text.as_str())));
        let clusters = clusters(&texts, direction);
        let measured: Vec<Measured> = clusters.iter().map(|cluster| self.measure(canvas, cluster)).collect();
        let widths: Vec<f32> = measured.iter().map(|own| own.lead_width + own.body_width).collect();
        let lines = break_lines(&clusters, &widths, canvas.width);
        let width_of = |line: &Range<usize>| widths[line.clone()].iter().sum::<f32>();
        let right_edge = direction.is_rtl().then(|| lines.iter().map(width_of).fold(0.0, f32::max));
        let top = canvas.take(0.0);
        let first_spot = canvas.spots.len();
        let mut is_whole = true;
        let mut selection: Option<Rect> = None;
        for (number, line) in lines.iter().enumerate() {
            canvas.y = top.top() + number as f32 * (height + 1.0);
            let on_line = || clusters[line.clone()].iter().zip(&measured[line.clone()]);
            let parts = on_line()
                .flat_map(|(cluster, own)| [(own.lead_width, cluster.lead_level), (own.body_width, cluster.level)]);
            let edges = left_edges(&parts.collect::<Vec<_>>());
            let corner = pos2(canvas.left + right_edge.map_or(0.0, |edge| edge - width_of(line)), canvas.y);
            let room = |left: f32, width: f32| Rect::from_min_size(corner + vec2(left, 0.0), vec2(width, height));
            for ((cluster, own), &[lead, body]) in on_line().zip(edges.as_chunks().0) {
                let rect = room(body, own.body_width);
                if !own.piece.is_selected && !canvas.in_sight.intersects(rect.y_range()) {
                    is_whole = false;
                    continue;
                }
                if let Some(parting) = own.piece.parting {
                    draw_bar(canvas, parting, room(lead, own.lead_width), cluster.lead_level);
                }
                if let Some(badge) = own.piece.badge() {
                    draw_badge(canvas, badge, room(lead, own.lead_width));
                }
                self.draw_piece(canvas, &own.piece, rect, cluster.level);
                if own.piece.is_selected {
                    selection =
                        Some(selection.filter(|start| start.top() == rect.top()).map_or(rect, |start| start | rect));
                }
                self.add_spots(canvas, cluster, rect);
            }
        }
        if let Some(rect) = selection {
            // A full stop is narrower than the frame's two lines, which would hide it.
            let room = if rect.width() < BAR_ROOM { 3.0 } else { 1.0 };
            canvas.frame(rect.expand2(vec2(room, 0.0)).translate(vec2(1.0, 0.0)));
        }
        canvas.y += height;
        if !is_whole || self.pieces.iter().all(|piece| piece.name.is_empty()) {
            // First, so that it lies under the tokens.
            let name = texts.concat().trim().into();
            canvas
                .spots
                .insert(first_spot, Spot { rect: top.with_max_y(canvas.y), name, hint: String::new(), target: None });
        }
    }

    fn values(&self) -> Vec<Value> {
        let marked = |piece: &Piece| match piece.number() {
            Some(number) if piece.tint.is_some_and(|tint| tint.is_leaked) => {
                format!("{}[leaked from {number}]", piece.text)
            }
            Some(number) => format!("{}[from {number}]", piece.text),
            None => piece.text.clone(),
        };
        vec![Value::new("", "", None, self.pieces.iter().map(marked).collect::<String>().trim())]
    }
}
