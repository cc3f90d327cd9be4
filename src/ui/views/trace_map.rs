//! What each knockout does to the traced word, and the answer under one of them.

use super::widgets::{cell, missing, note, thumbnail};
use crate::analysis::{Comparison, CutReply, DEFAULT_BAND, Knockout, Part, Reader, SOURCE_NATS, Side, Trace, Word};
use crate::service::{Arrived, Missing};
use crate::ui::state::State;
use egui::{Color32, DragValue, Label, RichText, ScrollArea, Ui, Vec2, vec2};
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use strum::VariantArray;

const CELL: Vec2 = vec2(54.0, 19.0);
const PICTURE_WIDTH: f32 = 84.0;
const NAME_WIDTH: f32 = 150.0;
const GAP: f32 = 2.0;
/// For the notes and the answer beside the map.
const LEAST_SIDE_WIDTH: f32 = 180.0;

/// By image and reader.
type Rows = BTreeMap<(usize, Reader), Arrived<Trace>>;

/// Not orange or blue, which here would be taken for the images' colours.
fn loss_colour(ui: &Ui, share_of_scale: f32) -> Color32 {
    ui.visuals()
        .widgets
        .inactive
        .weak_bg_fill
        .lerp_to_gamma(Color32::from_rgb(185, 10, 45), share_of_scale.clamp(0.0, 1.0))
}

pub struct TraceMap {
    band: NonZeroUsize,
    /// The cell that was clicked.
    cut: Option<Knockout>,
}

impl Default for TraceMap {
    fn default() -> Self {
        Self { band: DEFAULT_BAND, cut: None }
    }
}

impl TraceMap {
    /// `sources` is any trace of the answer on `side`.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        state: &mut State,
        comparison: &Comparison,
        side: Side,
        sources: &Trace,
        word: &Word,
    ) {
        ui.horizontal_wrapped(|ui| {
            ui.strong("Change in its log-probability, in nats, when an image is cut");
            ui.separator();
            let label = ui.label("Layers in a band");
            let mut band = self.band.get();
            ui.add(DragValue::new(&mut band).range(1..=sources.depth).clamp_existing_to_range(false).speed(0.05))
                .labelled_by(label.id);
            self.band = NonZeroUsize::new(band).unwrap_or(self.band);
        });
        self.cut.take_if(|cut| {
            cut.image >= sources.images || !sources.map_row(cut.image, cut.reader, self.band).contains(cut)
        });
        // What is asked for first is computed first: the click, and then the word's own image.
        let cut_reply = self.cut.clone().map(|cut| CutReply::new(cut, &comparison.request));
        let rewritten = cut_reply.map(|cut| (state.trace(comparison, Side::Baseline, Part::Reply(cut.clone())), cut));
        let mut rows: Rows = BTreeMap::new();
        for image in (0..sources.images).map(|offset| (word.strongest_image + offset) % sources.images) {
            for reader in [Reader::Reply, Reader::Question, Reader::Images, Reader::All] {
                let part = Part::Knockouts(sources.map_row(image, reader, self.band));
                rows.insert((image, reader), state.trace(comparison, side, part));
            }
        }
        let area = ScrollArea::horizontal().id_salt("knockouts").max_width(ui.available_width() - LEAST_SIDE_WIDTH);
        ui.horizontal_top(|ui| {
            area.show(ui, |ui| ui.vertical(|ui| self.grid(ui, state, comparison, sources, &rows, word)));
            ui.vertical(|ui| {
                match rewritten {
                    Some((Ok(trace), cut)) => show_cut_reply(ui, comparison, &trace, &cut),
                    Some((Err(why), _)) => missing(ui, state, why, "the answer with that cut"),
                    None => _ = ui.label("Click a cell for the baseline's answer with that cut."),
                }
                if let Some(why) = rows.into_values().filter_map(Result::err).max_by_key(|why| *why != Missing::Waiting) {
                    missing(ui, state, why, "the map");
                }
                note(ui, "The stronger the red, the more the word needs that route. Above 0, the route works against it. A dash: nothing reads the image that way.");
                note(ui, "Only the cut from the reply gives a source. A cut from the question can upset any word.");
            });
        });
    }

    fn grid(
        &mut self,
        ui: &mut Ui,
        state: &mut State,
        comparison: &Comparison,
        sources: &Trace,
        rows: &Rows,
        word: &Word,
    ) {
        ui.spacing_mut().item_spacing = Vec2::splat(GAP);
        ui.horizontal(|ui| {
            ui.add_space(PICTURE_WIDTH + NAME_WIDTH + 2.0 * GAP);
            for (index, cut) in sources.map_row(0, Reader::Reply, self.band).iter().enumerate() {
                let heading = if index == 0 { "all layers".into() } else { cut.layer_text() };
                ui.add_sized(CELL, Label::new(RichText::new(heading).small()));
            }
        });
        for (image, picture) in comparison.request.pictures.iter().enumerate() {
            ui.horizontal_top(|ui| {
                thumbnail(ui, state, vec2(PICTURE_WIDTH, 4.0 * CELL.y), picture, image);
                ui.vertical(|ui| {
                    for &reader in Reader::VARIANTS {
                        let cuts = sources.map_row(image, reader, self.band);
                        self.row(ui, cuts, rows[&(image, reader)].as_deref().ok(), word);
                    }
                });
            });
            ui.add_space(3.0);
        }
    }

    fn row(&mut self, ui: &mut Ui, cuts: Vec<Knockout>, trace: Option<&Trace>, word: &Word) {
        // A word without a source stays pale.
        let full_scale = word.loss_nats.max(2.0 * SOURCE_NATS);
        ui.horizontal(|ui| {
            ui.allocate_ui_with_layout(
                vec2(NAME_WIDTH, CELL.y),
                egui::Layout::right_to_left(egui::Align::Center),
                |ui| {
                    ui.set_min_width(NAME_WIDTH);
                    ui.add_space(4.0);
                    ui.label(format!("from {}", cuts[0].reader.phrase()));
                },
            );
            for cut in cuts {
                let changes = trace.and_then(|trace| trace.change(&cut));
                let (text, fill, value) = match changes.map(|changes| (changes[word.key_token], changes)) {
                    None => (String::new(), None, "not computed".into()),
                    Some((_, all)) if all.iter().all(|&change| change == 0.0) => {
                        ("–".into(), Some(loss_colour(ui, 0.0)), "no effect".into())
                    }
                    Some((change, _)) if change.abs() < 0.05 => {
                        ("0.0".into(), Some(loss_colour(ui, 0.0)), format!("{change:+.2} nats"))
                    }
                    Some((change, _)) => (
                        format!("{change:+.1}"),
                        Some(loss_colour(ui, -change / full_scale)),
                        format!("{change:+.2} nats"),
                    ),
                };
                let name = format!("With {cut}: {value}");
                let is_chosen = self.cut.as_ref() == Some(&cut);
                if cell(ui, CELL, fill, &text, is_chosen, name.clone()).on_hover_text(name).clicked() {
                    self.cut = (!is_chosen).then_some(cut);
                }
            }
        });
    }
}

fn show_cut_reply(ui: &mut Ui, comparison: &Comparison, trace: &Trace, cut: &CutReply) {
    let tokens = trace.cut_reply(cut).unwrap_or_default();
    let text = trace.vocabulary.decode(tokens);
    ui.group(|ui| {
        ui.set_width(ui.available_width());
        let outcome = if tokens == comparison.baseline { "is unchanged" } else { "becomes" };
        ui.label(format!("With {}, the baseline's answer {outcome}:", cut.knockout));
        let text = if text.trim().is_empty() { "(no words)" } else { text.trim() };
        ui.add(Label::new(RichText::new(text).size(15.0).strong()).wrap());
    });
}
