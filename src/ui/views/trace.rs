//! The Trace tab: by what route one word came from its image.

use super::drawn::{dimmed, present};
use super::trace_map::MapView;
use super::widgets::{choice, missing};
use crate::analysis::{Comparison, Part, Side, Word};
use crate::figure::{Beside, Stack};
use crate::report::Command;
use crate::report::figures::{BlockTest, lens_chart, regions_chart, trace_heading};
use crate::ui::state::State;
use egui::{ComboBox, Ui};
use strum::VariantArray;

#[derive(Default)]
pub struct TraceView {
    map: MapView,
    test: BlockTest,
    /// The image whose regions the user chose, and the word for which.
    chosen: Option<(usize, (Side, usize))>,
}

impl TraceView {
    pub fn show(&mut self, ui: &mut Ui, state: &mut State) {
        let Some((shown, _)) = state.selection() else { return };
        let comparison = &shown.comparison;
        match state.traced_word(comparison) {
            Some((side, word)) => {
                dimmed(ui, state, !state.is_current(), |ui, state| self.word(ui, state, comparison, side, &word))
            }
            None => match state.trace(comparison, Side::Baseline, Part::Sources) {
                Ok(_) => _ = ui.weak("The answers are empty, so there is no word to trace."),
                Err(why) => missing(ui, state, why, "the trace"),
            },
        }
    }

    fn word(&mut self, ui: &mut Ui, state: &mut State, comparison: &Comparison, side: Side, word: &Word) {
        let Ok(sources) = state.trace(comparison, side, Part::Sources) else { return };
        let command = Command::trace(comparison, side, word.key_token)
            .asked(&comparison.request, &state.asked_images(&comparison.request));
        state.sheet.commands.push(command.with("band", state.selected.band));
        present(ui, state, "word", trace_heading(comparison, side, &sources, word));
        // First, since it is quick and the map is not.
        let lens = state.trace(comparison, side, Part::Lenses([word.key_token].into()));
        self.map.show(ui, state, comparison, side, sources, word);
        ui.separator();
        let pictures = &comparison.request.pictures;
        let heading = ui.horizontal_wrapped(|ui| {
            let image = self.pick_image(ui, side, word, pictures.len());
            choice(ui, &mut self.test, BlockTest::VARIANTS, |test| test.to_string());
            let regions = state.trace(comparison, side, Part::Regions(image));
            let lens = lens.map_err(|why| missing(ui, state, why, "the lens")).ok();
            let regions = regions.map_err(|why| missing(ui, state, why, "the regions")).ok();
            let lens = lens.and_then(|trace| Some(lens_chart(&trace, trace.lens(word.key_token)?)));
            (lens, regions.and_then(|trace| regions_chart(&pictures[image], image, &trace, word, self.test)))
        });
        let (lens, regions): (Option<Stack>, Option<Stack>) = heading.inner;
        present(ui, state, "lens-and-region", Beside::new(lens.unwrap_or_default(), regions.unwrap_or_default(), 0.55));
    }

    /// The word's own image, unless the user picks another.
    fn pick_image(&mut self, ui: &mut Ui, side: Side, word: &Word, images: usize) -> usize {
        let place = (side, word.key_token);
        self.chosen.take_if(|(image, own)| *own != place || *image >= images);
        let mut image = self.chosen.map_or(word.strongest_image, |(image, _)| image);
        let label = ui.label("Regions of");
        let picker = ComboBox::from_id_salt("region")
            .width(70.0)
            .show_index(ui, &mut image, images, |image| format!("image {}", image + 1));
        if picker.labelled_by(label.id).changed() {
            self.chosen = Some((image, place));
        }
        image
    }
}
