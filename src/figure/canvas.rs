//! Collects marks from the top down, within a width.

use super::colours::{Palette, Rgb, Shade, image_colour};
use super::direction::{has_right_to_left, main_direction, visual_pieces};
use super::mark::{Mark, Stroke};
use super::photo::Photo;
use super::style::{SUBSCRIPT_SCALE, Style, Tone};
use emath::{Align, Pos2, Rangef, Rect, Vec2, pos2, vec2};
use unicode_bidi::Level;
use unicode_segmentation::UnicodeSegmentation;

const BADGE: f32 = 16.0;
/// The width of the round mark of a warning or of help, with the gap beside it.
pub const SIGN_ROOM: f32 = 19.0;

/// What a click on a spot means to the view that drew it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Target {
    Token(usize),
    Item(usize),
    /// A question mark, which the keyboard can reach.
    Help,
    Cell {
        row: usize,
        column: usize,
    },
}

/// A place that the window names for screen readers and explains under the pointer. Files have none.
#[derive(Debug, Clone)]
pub struct Spot {
    pub rect: Rect,
    pub name: String,
    /// Empty for none.
    pub hint: String,
    pub target: Option<Target>,
}

/// The width of some text at a size, and whether it is bold.
type Measure<'a> = &'a dyn Fn(&str, f32, bool) -> f32;

pub struct Canvas<'a> {
    pub palette: Palette,
    pub left: f32,
    pub width: f32,
    /// Where the next thing goes.
    pub y: f32,
    /// A long chart may leave out what is beyond these heights.
    pub in_sight: Rangef,
    /// On screen, plots can be zoomed and help waits for the pointer.
    pub is_on_screen: bool,
    pub marks: Vec<Mark>,
    pub spots: Vec<Spot>,
    measure: Measure<'a>,
}

impl<'a> Canvas<'a> {
    pub fn new(corner: Pos2, width: f32, palette: Palette, measure: Measure<'a>) -> Self {
        Self {
            palette,
            left: corner.x,
            width,
            y: corner.y,
            in_sight: Rangef::EVERYTHING,
            is_on_screen: false,
            marks: Vec::new(),
            spots: Vec::new(),
            measure,
        }
    }

    /// The next strip of the whole width.
    pub fn take(&mut self, height: f32) -> Rect {
        let strip = Rect::from_min_size(pos2(self.left, self.y), vec2(self.width, height));
        self.y += height;
        strip
    }

    /// Draws in a part of the width without moving down, and gives how far down that reached.
    pub fn column(&mut self, indent: f32, width: f32, draw: impl FnOnce(&mut Self)) -> f32 {
        let (outer_left, outer_width, top) = (self.left, self.width, self.y);
        self.left += indent;
        self.width = width;
        draw(self);
        self.left = outer_left;
        self.width = outer_width;
        std::mem::replace(&mut self.y, top)
    }

    pub fn text_width(&self, text: &str, style: Style) -> f32 {
        let size = |is_subscript| if is_subscript { style.size * SUBSCRIPT_SCALE } else { style.size };
        style
            .runs(text)
            .into_iter()
            .map(|(run, is_subscript)| (self.measure)(run, size(is_subscript), style.is_bold))
            .sum()
    }

    pub fn widest<'t>(&self, texts: impl IntoIterator<Item = &'t String>, style: Style) -> f32 {
        texts.into_iter().map(|text| self.text_width(text, style)).fold(0.0, f32::max)
    }

    pub fn text(&mut self, at: Pos2, align: Align, text: impl Into<String>, style: Style) {
        let text = text.into();
        let direction = main_direction(&text);
        self.directed_text(at, align, text, style, direction);
    }

    /// Draws a part of a paragraph that runs in `direction`.
    pub fn directed_text(&mut self, mut at: Pos2, align: Align, text: String, style: Style, direction: Level) {
        if direction.is_ltr() && !has_right_to_left(&text) {
            return self.marks.extend((!text.is_empty()).then_some(Mark::Text { at, align, text, style }));
        }
        let pieces = visual_pieces(&text, direction);
        let widths: Vec<f32> = pieces.iter().map(|piece| self.text_width(piece, style)).collect();
        at.x -= align.to_factor() * widths.iter().sum::<f32>();
        let first = self.marks.len();
        for (text, width) in pieces.into_iter().zip(widths) {
            self.marks.push(Mark::Text { at, align: Align::Min, text, style });
            at.x += width;
        }
        // Text that is copied out of a file follows the order of its marks.
        if direction.is_rtl() {
            self.marks[first..].reverse();
        }
    }

    /// One line in `room`, cut short if need be.
    pub fn text_within(&mut self, room: Rect, align: Align, text: &str, style: Style) {
        let fits = self.text_width(text, style) <= room.width() + 0.5;
        let text = if fits { text.into() } else { format!("{}…", self.head(text, room.width() - style.size, style)) };
        self.text(pos2(emath::lerp(room.x_range(), align.to_factor()), room.center().y), align, text, style);
    }

    /// As much of the start of `text` as fits in `width`, and at least one letter.
    fn head<'t>(&self, text: &'t str, width: f32, style: Style) -> &'t str {
        let mut used = 0.0;
        let mut overflows = |&(start, letter): &(usize, &str)| {
            used += self.text_width(letter, style);
            start > 0 && used > width
        };
        &text[..text.grapheme_indices(true).find(&mut overflows).map_or(text.len(), |(start, _)| start)]
    }

    /// Breaks at spaces, and within a word only if it is longer than a line.
    fn wrap(&self, text: &str, style: Style) -> Vec<String> {
        let words: Vec<&str> = text.split_whitespace().collect();
        let whole = " ".repeat(text.len() - text.trim_start_matches(' ').len()) + &words.join(" ");
        if self.text_width(&whole, style) <= self.width + 0.5 {
            return vec![whole];
        }
        let space = self.text_width(" ", style);
        let mut lines: Vec<String> = Vec::new();
        let mut used = f32::INFINITY;
        for mut word in words {
            while !word.is_empty() {
                let is_long = self.text_width(word, style) > self.width + 0.5;
                let (part, rest) =
                    word.split_at(if is_long { self.head(word, self.width, style).len() } else { word.len() });
                let width = self.text_width(part, style);
                match lines.last_mut().filter(|_| used + space + width <= self.width) {
                    Some(line) => {
                        line.extend([" ", part]);
                        used += space + width;
                    }
                    None => {
                        lines.push(part.into());
                        used = width;
                    }
                }
                word = rest;
            }
        }
        lines
    }

    /// For a widget that sets words from left to right: right-to-left paragraphs are wrapped, and their lines ordered.
    pub fn in_drawing_order(&self, text: &str, style: Style) -> String {
        let paragraph = |paragraph: &str| {
            if !has_right_to_left(paragraph) {
                return vec![paragraph.to_owned()];
            }
            let direction = main_direction(paragraph);
            self.wrap(paragraph, style).iter().map(|line| visual_pieces(line, direction).concat()).collect()
        };
        text.split('\n').flat_map(paragraph).collect::<Vec<_>>().join("\n")
    }

    /// Draws a round mark with one character in it, from `left`.
    pub fn sign(&mut self, left: Pos2, character: &str, fill: Rgb) -> Rect {
        let rect = Rect::from_center_size(left + vec2(7.0, 0.0), Vec2::splat(14.0));
        self.marks.push(Mark::Pill(rect, fill));
        self.text(rect.center(), Align::Center, character, Style::SMALL.bold().toned(Tone::On(fill)));
        rect
    }

    /// Draws a question mark from `left`, which tells the pointer `help`.
    pub fn help(&mut self, left: Pos2, help: &str) {
        let rect = self.sign(left, "?", self.palette.control).expand(3.0);
        self.spots.push(Spot { rect, name: help.into(), hint: help.into(), target: Some(Target::Help) });
    }

    /// Wrapped text, which keeps its line breaks. Gives the room that it took.
    pub fn lines(&mut self, text: &str, style: Style) -> Rect {
        let mut taken = self.take(0.0);
        if style.tone == Tone::Warning && !text.is_empty() {
            self.sign(taken.left_top() + vec2(0.0, style.line_height() / 2.0), "!", self.palette.strong);
            let plain = style.toned(Tone::Strong);
            self.y = self.column(SIGN_ROOM, self.width - SIGN_ROOM, |canvas| _ = canvas.lines(text, plain));
            return taken.with_max_y(self.y);
        }
        let lines = Vec::from_iter(text.trim().split('\n').flat_map(|line| self.wrap(line, style)));
        let direction = main_direction(text);
        let (align, indent) =
            if direction.is_rtl() { (Align::Max, self.widest(&lines, style)) } else { (Align::Min, 0.0) };
        for line in lines {
            let strip = self.take(style.line_height());
            self.directed_text(strip.left_center() + vec2(indent, 0.0), align, line, style, direction);
            taken.max.y = strip.bottom();
        }
        taken
    }

    pub fn fill(&mut self, rect: Rect, shade: Shade) {
        self.marks.push(Mark::Fill(rect, self.palette.fill(shade)));
    }

    /// A shaded rectangle with a short text in its middle.
    pub fn cell(&mut self, rect: Rect, shade: Shade, text: &str, style: Style) {
        self.fill(rect, shade);
        self.text(rect.center(), Align::Center, text, style.toned(Tone::On(self.palette.fill(shade))));
    }

    /// Marks what is selected.
    pub fn frame(&mut self, rect: Rect) {
        self.marks.push(Mark::Frame(rect, Stroke::new(1.5, self.palette.strong)));
    }

    /// Draws a photo, framed in its image's colour.
    pub fn photo(&mut self, rect: Rect, photo: &Photo) {
        let width = if photo.masking.is_some() || rect.size().min_elem() < 30.0 { 1.0 } else { 2.0 };
        // Inset, since PDF viewers round a photo's edges outwards.
        self.marks.push(Mark::Photo(rect.shrink(width / 2.0), photo.clone()));
        self.marks.extend(photo.image.map(|image| Mark::Frame(rect, Stroke::new(width, image_colour(image)))));
    }

    /// Draws a photo from the corner of `room`, with its number beside it, or above if narrow. Gives its place.
    pub fn numbered_photo(&mut self, room: Rect, photo: &Photo) -> Rect {
        let mut corner = room.min;
        if let Some(image) = photo.image {
            let badge = Rect::from_min_size(corner, Vec2::splat(BADGE));
            self.cell(badge, Shade::solid(image_colour(image)), &(image + 1).to_string(), Style::SMALL);
            corner = if room.width() < room.height() { badge.left_bottom() } else { badge.right_top() };
        }
        let rect = Rect::from_min_size(corner, photo.size_within(room.max - corner));
        self.photo(rect, photo);
        rect
    }

    pub fn name(&mut self, rect: Rect, name: impl Into<String>) {
        self.explain(rect, name, "");
    }

    pub fn explain(&mut self, rect: Rect, name: impl Into<String>, hint: impl Into<String>) {
        self.spots.push(Spot { rect, name: name.into(), hint: hint.into(), target: None });
    }
}

#[test]
fn wrapped_text_keeps_every_letter_within_the_width() {
    let measure = |text: &str, _, _| text.chars().count() as f32;
    let canvas = Canvas::new(Pos2::ZERO, 6.0, Palette::LIGHT, &measure);
    assert_eq!(canvas.wrap("a cat\nand 猫猫猫猫猫猫猫 a", Style::BODY), ["a cat", "and", "猫猫猫猫猫猫", "猫 a"]);
}

#[test]
fn a_widgets_text_starts_at_the_right_of_its_first_line() {
    let letters = |text: &str, _, _| text.chars().count() as f32;
    let canvas = Canvas::new(Pos2::ZERO, 8.0, Palette::LIGHT, &letters);
    assert_eq!(canvas.in_drawing_order("id  1\nאבג דהו זחט.", Style::BODY), "id  1\nדהו אבג\n.זחט");
}
