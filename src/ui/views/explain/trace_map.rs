//! What each knockout does to the traced word, and the answer under one of them.

use crate::analysis::{Comparison, CutReply, Knockout, Reader, Side, Trace, TracePart, Word};
use crate::figure::Target;
use crate::report::figures::{TraceMap, cut_reply_chart};
use crate::store::Selection;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{missing, note, present};
use egui::{DragValue, Ui};
use std::num::NonZeroUsize;
use std::sync::Arc;

#[derive(Default)]
pub struct MapView {
    /// The cell that was clicked.
    cut: Option<Knockout>,
}

fn band_picker(ui: &mut Ui, context: &ViewContext, depth: usize) {
    let label = ui.label("Layers in a band");
    let mut band = context.screen.selection.band.get();
    ui.add(DragValue::new(&mut band).range(1..=depth).clamp_existing_to_range(false).speed(0.05)).labelled_by(label.id);
    if let Some(band) = NonZeroUsize::new(band).filter(|&band| band != context.screen.selection.band) {
        context.send(Command::Select(Selection { band, ..context.screen.selection }));
    }
}

impl MapView {
    /// `sources` is any trace of the answer on `side`.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext,
        comparison: &Comparison,
        side: Side,
        sources: Arc<Trace>,
        word: &Word,
    ) {
        let band = context.screen.selection.band;
        self.cut
            .take_if(|cut| cut.image >= sources.images || !sources.map_row(cut.image, cut.reader, band).contains(cut));
        // What is asked for first is computed first: the click, and then the word's own image.
        let cut_reply = self.cut.clone().map(|cut| CutReply::new(cut, &comparison.request));
        let rewritten = cut_reply
            .map(|cut| (context.results.trace(comparison, Side::Baseline, TracePart::Reply(cut.clone())), cut));
        let mut traces = vec![sources.clone()];
        let mut lacking = Vec::new();
        for image in (0..sources.images).map(|offset| (word.strongest_image + offset) % sources.images) {
            for reader in [Reader::Reply, Reader::Question, Reader::Images, Reader::All] {
                let row = TracePart::Knockouts(sources.map_row(image, reader, band));
                match context.results.trace(comparison, side, row) {
                    Ok(trace) => traces.push(trace),
                    Err(why) => lacking.push(why),
                }
            }
        }
        let pictures = &comparison.request.pictures;
        let map = TraceMap { pictures, traces: &traces, word, band, selected: self.cut.as_ref() };
        if let Some(Target::Cell { row, column }) = present(ui, context, "map", map.chart()).clicked() {
            self.cut = map.cuts_of_row(row).into_iter().nth(column).filter(|cut| self.cut.as_ref() != Some(cut));
        }
        ui.horizontal_wrapped(|ui| {
            band_picker(ui, context, sources.depth);
            match lacking.into_iter().max() {
                Some(why) => missing(ui, context, why, "the map"),
                None => _ = note(ui, "Click a cell for the baseline's answer with that cut."),
            }
        });
        match rewritten {
            Some((Ok(trace), cut)) => _ = present(ui, context, "map", cut_reply_chart(comparison, &trace, &cut)),
            Some((Err(why), _)) => missing(ui, context, why, "the answer with that cut"),
            None => {}
        }
    }
}
