//! One answer, token by token, with its words tinted by their source.

use super::widgets::{colour, ink_on, named, note};
use crate::analysis::{SOURCE_NATS, Word};
use crate::model::{Vocabulary, visible};
use crate::report::image_colour;
use egui::{Align2, FontId, Rect, Role, Sense, StrokeKind, Ui, vec2};
use std::ops::Range;

const HEIGHT: f32 = 21.0;
const DIGIT_WIDTH: f32 = 7.0;

/// What the frame marks, which is what the view below is about.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Selects {
    Step,
    Word,
}

pub struct Tokens<'a> {
    /// Of its method.
    pub name: &'a str,
    pub vocabulary: &'a Vocabulary,
    pub tokens: &'a [u32],
    /// Each token's part of the text.
    pub spelled: &'a [String],
    /// Empty until their sources are known.
    pub words: &'a [Word],
    pub asked: &'a [usize],
    /// How many tokens were forced.
    pub forced: usize,
    /// It ended at the length limit.
    pub is_cut: bool,
    /// The step at which it parts from the other plotted answer.
    pub parting: Option<usize>,
    /// How many of its first steps the plots can show.
    pub plotted: usize,
    /// What the later steps say when they are pointed at.
    pub unplotted_hint: Option<&'a str>,
    pub selected: Range<usize>,
    /// Scroll the selection into view.
    pub reveal: bool,
}

impl Tokens<'_> {
    fn source_text(&self, word: &Word) -> String {
        match word.source() {
            Some(image) if word.is_leaked(self.asked) => format!(", leaked from image {}", image + 1),
            Some(image) => format!(", from image {}", image + 1),
            None => String::new(),
        }
    }

    /// Returns the step that was clicked.
    pub fn show(&self, ui: &mut Ui) -> Option<usize> {
        let Self { name, vocabulary, parting, .. } = *self;
        let mut clicked = None;
        ui.spacing_mut().item_spacing = vec2(0.0, 1.0);
        let mut frame: Option<Rect> = None;
        let mut parting_at = None;
        for (step, (&token, part)) in self.tokens.iter().zip(self.spelled).enumerate() {
            let word = self.words.get(self.words.partition_point(|word| word.tokens.end <= step));
            let is_visible = !part.trim().is_empty();
            let text = match () {
                () if is_visible => part
                    .chars()
                    .map(|letter| if letter.is_control() { visible(&letter.to_string()) } else { letter.into() })
                    .collect(),
                () if vocabulary.stop.contains(&token) => " [end]".into(),
                () => vocabulary.label(token),
            };
            let source = word.and_then(Word::source);
            let is_leaked = word.is_some_and(|word| word.is_leaked(self.asked));
            let fill =
                source.map(|image| colour(image_colour(image)).gamma_multiply(if is_leaked { 1.0 } else { 0.3 }));
            let ink = match fill {
                Some(fill) if is_leaked => ink_on(fill),
                _ if is_visible => ui.visuals().strong_text_color(),
                _ => ui.visuals().weak_text_color(),
            };
            let number = source
                .filter(|_| word.is_some_and(|word| word.tokens.end == step + 1))
                .map(|image| (image + 1).to_string());
            let number_width = number.as_ref().map_or(0.0, |number| 3.0 + DIGIT_WIDTH * number.len() as f32);
            let galley =
                ui.painter().layout_no_wrap(text, FontId::proportional(if is_visible { 15.0 } else { 12.0 }), ink);
            let (rect, response) =
                ui.allocate_exact_size(vec2(galley.size().x + 2.0 + number_width, HEIGHT), Sense::CLICK);
            if self.selected.contains(&step) {
                frame = Some(frame.filter(|frame| frame.top() == rect.top()).map_or(rect, |frame| frame.union(rect)));
                if self.reveal {
                    response.scroll_to_me(None);
                }
            }
            if Some(step) == parting {
                parting_at = Some(rect);
            }
            if ui.is_rect_visible(rect) {
                let painter = ui.painter();
                fill.inspect(|&fill| _ = painter.rect_filled(rect, 0.0, fill));
                if step < self.forced {
                    painter.hline(rect.x_range(), rect.bottom() - 1.0, (1.0, ink));
                }
                painter.galley(rect.left_center() + vec2(1.0, -galley.size().y / 2.0), galley, ink);
                if let Some(number) = number {
                    painter.text(
                        rect.right_bottom() - vec2(3.0, 1.0),
                        Align2::RIGHT_BOTTOM,
                        number,
                        FontId::proportional(11.0),
                        ink,
                    );
                }
            }
            let source_text = word.map_or(String::new(), |word| self.source_text(word));
            let response =
                named(response, Role::Button, format_args!("{name} step {}: {}{source_text}", step + 1, part.trim()));
            if response.on_hover_ui(|ui| self.explain(ui, step, token, word)).clicked() {
                clicked = Some(step);
            }
        }
        if let Some(frame) = frame {
            ui.painter().rect_stroke(frame, 2.0, (1.5, ui.visuals().strong_text_color()), StrokeKind::Inside);
        }
        if let Some(rect) = parting_at {
            ui.painter().vline(rect.left() + 1.0, rect.y_range().expand(1.0), (3.0, ui.visuals().error_fg_color));
        }
        if self.is_cut {
            note(ui, " [cut at the length limit]");
        }
        clicked
    }

    fn explain(&self, ui: &mut Ui, step: usize, token: u32, word: Option<&Word>) {
        ui.label(format!("Step {}: {} (token {token})", step + 1, self.vocabulary.label(token)));
        if step < self.forced {
            ui.label("Forced, not chosen by the model.");
        }
        if let Some(word @ Word { text, loss_nats, .. }) = word.filter(|word| word.has_letters()) {
            ui.label(match word.source() {
                Some(image) => format!("“{text}” loses {loss_nats:.1} nats when the reply cannot attend to image {}. The Trace tab shows how.", image + 1),
                None => format!("“{text}” has no source: without any one image it loses at most {loss_nats:.1} nats, and it takes {SOURCE_NATS}."),
            });
        }
        if let Some(hint) = self.unplotted_hint.filter(|_| step >= self.plotted) {
            ui.label(hint);
        }
    }
}
