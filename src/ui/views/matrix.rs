//! How much each image leaks into questions about each other one.

use super::widgets::{cell, choice, diverging, missing, note, thumbnail, warning};
use crate::method::Leakage;
use crate::ui::state::State;
use egui::{ScrollArea, Ui, vec2};
use strum::VariantArray;

/// Each pair is a probe of its own, so the work grows with the square of this.
const MAX_IMAGES: usize = 16;

#[derive(Clone, Copy, Default, PartialEq, strum::Display, VariantArray)]
enum Measure {
    #[default]
    #[strum(to_string = "soft C")]
    SoftC,
    C,
    #[strum(to_string = "soft C with the method")]
    SoftCWithMethod,
    #[strum(to_string = "C with the method")]
    CWithMethod,
}

impl Measure {
    fn of(self, leakage: &Leakage) -> f64 {
        match self {
            Self::SoftC => leakage.soft_c(),
            Self::C => leakage.c(),
            Self::SoftCWithMethod => leakage.soft_c_focus(),
            Self::CWithMethod => leakage.c_focus(),
        }
    }
}

#[derive(Default)]
pub struct Matrix {
    measure: Measure,
}

impl Matrix {
    pub fn show(&mut self, ui: &mut Ui, state: &mut State) {
        let pictures = state.inputs.pictures.clone();
        let settings = state.settings();
        let count = pictures.len().min(MAX_IMAGES);
        if count < 2 {
            return;
        }
        ui.separator();
        ui.horizontal(|ui| {
            ui.heading("Leakage matrix");
            choice(ui, &mut self.measure, Measure::VARIANTS, |measure| measure.to_string());
        });
        note(
            ui,
            "How much the column's image leaks into questions about the row's, with just those two shown. Orange is more merging, and blue less. Click a cell to see its pair above.",
        );
        if pictures.len() > count {
            warning(ui, format!("The matrix covers the first {count} images."));
        }
        let size = vec2(66.0, 44.0);
        let measure = self.measure;
        let mut waiting = None;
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
                        let probe = if pair == state.pair { state.probe() } else { state.need(request) };
                        let value = match probe {
                            Ok(probe) => {
                                Some(measure.of(&probe.leakage(settings.alpha, Some(usize::from(asked > other)))))
                            }
                            Err(why) => {
                                waiting = Some(why);
                                None
                            }
                        };
                        let text = value.map_or(String::new(), |value| format!("{value:+.0}"));
                        let label = format!(
                            "Image {} into image {}: {measure} {}",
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
        if let Some(why) = waiting {
            missing(ui, state, why, "the matrix");
        }
    }
}
