//! How much each image leaks into questions about each other one.

use crate::method::Leakage;
use crate::ui::jobs::{Job, Output};
use crate::ui::state::State;
use egui::{ScrollArea, Ui, vec2};
use super::widgets::{cell, choice, diverging, missing, note, thumbnail, warning};

/// Each pair is a probe of its own, so the work grows with the square of this.
const MAX_IMAGES: usize = 16;
type Measure = (&'static str, fn(&Leakage) -> f64);
const MEASURES: [Measure; 4] = [
    ("soft C", Leakage::soft_c),
    ("C", Leakage::c),
    ("soft C with the method", Leakage::soft_c_focus),
    ("C with the method", Leakage::c_focus),
];

#[derive(Default)]
pub struct Matrix {
    measure: usize,
}

impl Matrix {
    pub fn show(&mut self, ui: &mut Ui, state: &mut State) {
        let (pictures, settings) = (state.inputs.pictures.clone(), state.settings());
        let count = pictures.len().min(MAX_IMAGES);
        if count < 2 {
            return;
        }
        ui.separator();
        ui.horizontal(|ui| {
            ui.heading("Leakage matrix");
            choice(ui, &mut self.measure, &[0, 1, 2, 3], |index| MEASURES[index].0.into());
        });
        note(
            ui,
            "How much the column's image leaks into questions about the row's, with just those two shown. Orange is more merging, and blue less. Click a cell to see its pair above.",
        );
        if pictures.len() > count {
            warning(ui, format!("The matrix covers the first {count} images."));
        }
        let (size, (name, measure), mut waiting) = (vec2(66.0, 44.0), MEASURES[self.measure], None);
        ScrollArea::horizontal().show(ui, |ui| {
            egui::Grid::new("matrix").spacing(vec2(3.0, 3.0)).show(ui, |ui| {
                ui.label("");
                (0..count).for_each(|image| _ = thumbnail(ui, state, size, &pictures[image], image));
                ui.end_row();
                for (asked, picture) in pictures.iter().enumerate().take(count) {
                    thumbnail(ui, state, size, picture, asked);
                    for other in 0..count {
                        let pair = [asked.min(other), asked.max(other)];
                        let Some(request) = state.probe_request(pair, settings.lambda).filter(|_| asked != other)
                        else {
                            ui.label("");
                            continue;
                        };
                        let output = if pair == state.pair {
                            state.probe().map(|probe| probe.map_or_else(Output::Failed, Output::Probe))
                        } else {
                            state.need(Job::Probe(request))
                        };
                        let value = match output {
                            Some(Output::Probe(probe)) => {
                                Some(measure(&probe.leakage(settings.alpha, Some(usize::from(asked > other)))))
                            }
                            other => {
                                waiting = Some(other);
                                None
                            }
                        };
                        let text = value.map_or(String::new(), |value| format!("{value:+.0}"));
                        let label = format!(
                            "Image {} into image {}: {name} {}",
                            other + 1,
                            asked + 1,
                            value.map_or("not computed".into(), |value| format!("{value:+.1}"))
                        );
                        let fill = value.map(|value| diverging(value as f32 / 100.0));
                        if cell(ui, size, fill, &text, pair == state.pair, label.clone()).on_hover_text(label).clicked()
                        {
                            state.pair = pair;
                        }
                    }
                    ui.end_row();
                }
            });
        });
        if let Some(output) = waiting {
            missing(ui, state, output, "the matrix");
        }
    }
}
