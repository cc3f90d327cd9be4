//! By what route one word came from its image.

use super::trace_map::MapView;
use crate::analysis::{Comparison, Side, TracePart, Word};
use crate::figure::{Beside, Stack};
use crate::report::CommandLine;
use crate::report::figures::{BlockTest, lens_chart, regions_chart, trace_heading};
use crate::ui::context::ViewContext;
use crate::ui::drawing::{choice, dimmed, missing, present};
use egui::{ComboBox, Ui};
use strum::VariantArray;

#[derive(Default)]
pub struct TraceView {
    map: MapView,
    test: BlockTest,
    /// The image whose regions the user chose, and the word for which.
    chosen: Option<(usize, (Side, usize))>,
}

/// Heads a view with the traced word, and has `content` draw the rest. `switches` complete the command that gives it.
pub fn with_traced_word(
    ui: &mut Ui,
    context: &ViewContext,
    switches: &[&str],
    content: impl FnOnce(&mut Ui, &Comparison, Side, &Word),
) {
    let Some((shown, _)) = context.screen.shown_step() else { return };
    let comparison = &shown.comparison;
    let Some((side, word)) = context.results.traced_word(comparison) else {
        return match context.results.trace(comparison, Side::Baseline, TracePart::Sources) {
            Ok(_) => _ = ui.weak("The answers are empty, so there is no word to trace."),
            Err(why) => missing(ui, context, why, "the trace"),
        };
    };
    let Ok(sources) = context.results.trace(comparison, side, TracePart::Sources) else { return };
    let request = context.editor.judged(&comparison.request);
    let command = CommandLine::trace(&request, &comparison.model, &comparison.reply(side), word.key_token);
    let command = switches.iter().fold(command, |command, flag| command.switch(flag, true));
    context.sheet().commands.push(command.with("band", context.screen.selection.band));
    dimmed(ui, context, !context.results.is_current(), |ui| {
        present(ui, context, "word", trace_heading(comparison, side, &sources, &word));
        content(ui, comparison, side, &word);
    });
}

impl TraceView {
    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext) {
        with_traced_word(ui, context, &[], |ui, comparison, side, word| self.word(ui, context, comparison, side, word));
    }

    fn word(&mut self, ui: &mut Ui, context: &ViewContext, comparison: &Comparison, side: Side, word: &Word) {
        let Ok(sources) = context.results.trace(comparison, side, TracePart::Sources) else { return };
        // First, since it is quick and the map is not.
        let lens = context.results.trace(comparison, side, TracePart::Lenses([word.key_token].into()));
        self.map.show(ui, context, comparison, side, sources, word);
        ui.separator();
        let pictures = &comparison.request.pictures;
        let heading = ui.horizontal_wrapped(|ui| {
            let image = self.pick_image(ui, side, word, pictures.len());
            choice(ui, &mut self.test, BlockTest::VARIANTS, |test| test.to_string());
            let regions = context.results.trace(comparison, side, TracePart::Regions(image));
            let lens = lens.map_err(|why| missing(ui, context, why, "the lens")).ok();
            let regions = regions.map_err(|why| missing(ui, context, why, "the regions")).ok();
            let lens =
                lens.and_then(|trace| Some(lens_chart(&trace, trace.lens(word.key_token)?, word.strongest_image)));
            (lens, regions.and_then(|trace| regions_chart(&pictures[image], image, &trace, word, self.test)))
        });
        let (lens, regions): (Option<Stack>, Option<Stack>) = heading.inner;
        let both = Beside::new(lens.unwrap_or_default(), regions.unwrap_or_default(), 0.55);
        present(ui, context, "lens-and-region", both);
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
