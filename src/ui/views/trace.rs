//! The Trace tab: by what route one word came from its image.

use super::trace_lens;
use super::trace_map::TraceMap;
use super::trace_region::RegionView;
use super::widgets::{missing, note};
use crate::analysis::{Part, SOURCE_NATS, Side};
use crate::ui::state::State;
use egui::Ui;

#[derive(Default)]
pub struct TraceView {
    map: TraceMap,
    region: RegionView,
}

impl TraceView {
    pub fn show(&mut self, ui: &mut Ui, state: &mut State) {
        let Some((shown, _)) = state.selection() else { return };
        let comparison = &shown.comparison;
        let Some((side, word)) = state.traced_word(comparison) else {
            return match state.trace(comparison, Side::Baseline, Part::Sources) {
                Ok(_) => _ = ui.weak("The answers are empty, so there is no word to trace."),
                Err(why) => missing(ui, state, why, "the trace"),
            };
        };
        let Ok(sources) = state.trace(comparison, side, Part::Sources) else { return };
        let probability = sources.log_probabilities[word.key_token].exp();
        let whose = comparison.settings_of(side).phrase();
        let origin = match word.source() {
            Some(image) => format!("comes from image {}", image + 1),
            None if word.has_letters() => {
                format!("has no source: no image's cut from the reply costs it {SOURCE_NATS} nats")
            }
            None => "is no word, and so has no source".into(),
        };
        ui.horizontal_wrapped(|ui| {
            ui.heading(format!("“{}” in the answer of {whose} {origin}", word.text));
            let token = sources.vocabulary.label(sources.reply[word.key_token]);
            note(ui, format!("Traced at the token {token}, of probability {probability:.2} in the baseline pass. Click another word to trace it."));
        });
        // First, since it is quick and the map is not.
        let lens = state.trace(comparison, side, Part::Lens(word.key_token));
        self.map.show(ui, state, comparison, side, &sources, &word);
        ui.separator();
        let column_width = ui.available_width() / 2.0 - 10.0;
        let column = |ui: &mut Ui, content: &mut dyn FnMut(&mut Ui)| {
            ui.vertical(|ui| {
                ui.set_width(column_width);
                content(ui);
            });
        };
        ui.horizontal_top(|ui| {
            column(ui, &mut |ui| match &lens {
                Ok(trace) => trace.lens(word.key_token).into_iter().for_each(|lens| trace_lens::show(ui, trace, lens)),
                Err(why) => missing(ui, state, why.clone(), "the lens"),
            });
            column(ui, &mut |ui| self.region.show(ui, state, comparison, side, &word));
        });
    }
}
