//! An answer, piece by piece, with its words tinted by their source.

use crate::figure::canvas::{Canvas, Spot, Target};
use crate::figure::colours::{LEAK_COLOUR, Shade, image_colour};
use crate::figure::mark::{Mark, Stroke};
use crate::figure::panels::{Chart, Value};
use crate::figure::style::{Style, Tone};
use emath::{Align, Rect, pos2, vec2};

/// The parting bar has room of its own, so that it hides no comma.
const BAR_ROOM: f32 = 9.0;
/// Beyond the space before a word, so that a frame or a tint touches no neighbour.
const WORD_ROOM: f32 = 1.5;

#[derive(Debug, Clone, Copy)]
pub struct Tint {
    pub image: usize,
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
    pub text: String,
    /// `None` is that of an answer's words.
    pub tone: Option<Tone>,
    pub tint: Option<Tint>,
    pub parting: Option<Parting>,
    pub is_forced: bool,
    pub is_selected: bool,
    /// With one, it can be clicked.
    pub name: String,
    pub hint: String,
}

pub struct TintedText {
    pub pieces: Vec<Piece>,
    pub size: f32,
}

impl Piece {
    pub fn of(text: impl Into<String>, tone: Tone) -> Self {
        Self { text: text.into(), tone: Some(tone), ..Self::default() }
    }

    fn word_room(&self) -> f32 {
        if self.text.starts_with(' ') { WORD_ROOM } else { 0.0 }
    }

    fn number(&self) -> Option<String> {
        self.tint.filter(|tint| tint.ends_word).map(|tint| (tint.image + 1).to_string())
    }
}

impl TintedText {
    fn style(&self, piece: &Piece) -> Style {
        let size = if piece.tone == Some(Tone::Weak) { Style::SMALL.size } else { self.size };
        Style::BODY.sized(size).toned(piece.tone.unwrap_or(Tone::Strong))
    }

    fn width(&self, canvas: &Canvas, piece: &Piece) -> f32 {
        let number = piece.number().map_or(0.0, |number| canvas.text_width(&number, Style::SMALL) + 4.0);
        let before = piece.word_room() + piece.parting.map_or(0.0, |_| BAR_ROOM);
        before + canvas.text_width(&piece.text, self.style(piece)) + number
    }

    fn draw_piece(&self, canvas: &mut Canvas, piece: &Piece, rect: Rect) {
        let mut style = self.style(piece);
        if let Some(Tint { image, is_leaked, .. }) = piece.tint {
            let shade = Shade { colour: image_colour(image), strength: if is_leaked { 1.0 } else { 0.25 } };
            // The pieces of a word overlap, so that no seam shows.
            let blank = if piece.text.starts_with(' ') { 1.0 } else { -0.3 };
            canvas.fill(rect.with_min_x(rect.left() + blank), shade);
            style.tone = Tone::On(canvas.palette.fill(shade));
        }
        canvas.text(rect.left_center(), Align::Min, &piece.text, style);
        let number = piece.number().unwrap_or_default();
        canvas.text(rect.right_center() + vec2(-2.0, 3.0), Align::Max, number, Style::SMALL.toned(style.tone));
        if piece.is_forced {
            let stroke = Stroke::new(1.0, canvas.palette.ink(style.tone));
            canvas
                .marks
                .push(Mark::Line([rect.left_bottom(), rect.right_bottom()].map(|end| end - vec2(0.0, 1.0)), stroke));
        }
    }
}

fn draw_bar(canvas: &mut Canvas, parting: Parting, room: Rect) {
    let stroke = match parting {
        Parting::Favourite => Stroke::new(3.0, LEAK_COLOUR),
        Parting::Draw => Stroke { is_dashed: true, ..Stroke::new(2.0, canvas.palette.weak) },
    };
    canvas.marks.push(Mark::Line([room.center_top(), room.center_bottom()], stroke));
}

impl Chart for TintedText {
    fn draw(&self, canvas: &mut Canvas) {
        let height = (1.35 * self.size).ceil();
        let widths: Vec<f32> = self.pieces.iter().map(|piece| self.width(canvas, piece)).collect();
        let starts_word = |index: usize| self.pieces[index].text.starts_with(' ');
        let line = canvas.take(0.0);
        let first_spot = canvas.spots.len();
        let mut used = 0.0;
        let mut is_whole = true;
        let mut selection: Option<Rect> = None;
        for (index, piece) in self.pieces.iter().enumerate() {
            // A word moves to the next line whole, unless no line could hold it.
            let rest = (index + 1..widths.len()).take_while(|&next| starts_word(index) && !starts_word(next));
            let word_width = widths[index] + rest.map(|next| widths[next]).sum::<f32>();
            let needed = if word_width <= canvas.width { word_width } else { widths[index] };
            if used > 0.0 && used + needed > canvas.width {
                canvas.y += height + 1.0;
                used = 0.0;
            }
            let mut rect = Rect::from_min_size(pos2(canvas.left + used, canvas.y), vec2(widths[index], height));
            used += widths[index];
            if !piece.is_selected && !canvas.in_sight.intersects(rect.y_range()) {
                is_whole = false;
                continue;
            }
            if let Some(parting) = piece.parting {
                draw_bar(canvas, parting, rect.with_max_x(rect.left() + BAR_ROOM));
                rect.min.x += BAR_ROOM;
            }
            rect.min.x += piece.word_room();
            self.draw_piece(canvas, piece, rect);
            if piece.is_selected {
                selection =
                    Some(selection.filter(|start| start.top() == rect.top()).map_or(rect, |start| start | rect));
            }
            if !piece.name.is_empty() {
                let target = Some(Target::Token(index));
                canvas.spots.push(Spot { rect, name: piece.name.clone(), hint: piece.hint.clone(), target });
            }
        }
        selection.inspect(|rect| canvas.frame(rect.expand2(vec2(1.0, 0.0)).translate(vec2(1.0, 0.0))));
        canvas.y += height;
        if !is_whole || self.pieces.iter().all(|piece| piece.name.is_empty()) {
            let text: String = self.pieces.iter().map(|piece| piece.text.as_str()).collect();
            // First, so that it lies under the tokens.
            let spot =
                Spot { rect: line.with_max_y(canvas.y), name: text.trim().into(), hint: String::new(), target: None };
            canvas.spots.insert(first_spot, spot);
        }
    }

    fn values(&self) -> Vec<Value> {
        let marked = |piece: &Piece| match piece.tint.filter(|tint| tint.ends_word) {
            Some(Tint { image, is_leaked: true, .. }) => format!("{}[leaked from {}]", piece.text, image + 1),
            Some(Tint { image, .. }) => format!("{}[from {}]", piece.text, image + 1),
            None => piece.text.clone(),
        };
        vec![Value::new("", "", None, self.pieces.iter().map(marked).collect::<String>().trim())]
    }
}
