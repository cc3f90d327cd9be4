//! How much each image leaks into questions about each other one.

use super::widgets::{cell, choice, diverging, missing, note, thumbnail, warning};
use crate::analysis::{Doubt, Settings, Side};
use crate::method::Leakage;
use crate::service::Missing;
use crate::ui::state::State;
use egui::{ScrollArea, Ui, vec2};
use strum::VariantArray;

/// Each pair is a probe of its own, so the work grows with the square of this.
const MAX_IMAGES: usize = 16;

#[derive(Clone, Copy, Default, PartialEq, strum::Display, VariantArray)]
enum Measure {
    #[default]
    L,
    #[strum(to_string = "pooled C")]
    PooledC,
    #[strum(to_string = "soft C")]
    SoftC,
    C,
}

/// What one cell shows.
struct Reading {
    /// `None` where the measure has no value for this pair.
    points: Option<f64>,
    doubt: Option<Doubt>,
}

#[derive(Default)]
pub struct Matrix {
    measure: Measure,
    with_method: bool,
}

impl Matrix {
    /// For questions about `pair[place]`.
    fn reading(&self, state: &mut State, pair: [usize; 2], place: usize) -> Result<Reading, Missing> {
        let Settings { lambda, alpha, .. } = state.settings();
        let request = state.probe_request(pair, lambda).ok_or(Missing::Waiting)?;
        let pictures = request.pictures.clone();
        let probe = if pair == state.pair { state.probe() } else { state.need(request) }?;
        let c = |score: Leakage| if self.with_method { score.c_focus() } else { score.c() };
        let score = probe.leakage(alpha, Some(place));
        let points = match self.measure {
            Measure::L if self.with_method => state
                .leak(&probe, &pictures, Side::Method, true)?
                .near(alpha)
                .and_then(|(_, leak)| leak.by_question()[place]),
            Measure::L => {
                state.leak(&probe, &pictures, Side::Baseline, true)?.first().and_then(|leak| leak.by_question()[place])
            }
            Measure::PooledC => probe.pooled(alpha, Some(place)).map(c),
            Measure::SoftC => Some(if self.with_method { score.soft_c_focus() } else { score.soft_c() }),
            Measure::C => Some(c(score)),
        };
        let doubt = if self.with_method { probe.method_doubt(alpha) } else { probe.doubt() };
        Ok(Reading { points, doubt: doubt.filter(|_| matches!(self.measure, Measure::C | Measure::SoftC)) })
    }

    fn explanation(&self) -> String {
        let scale = match self.measure {
            Measure::L => {
                "0 is no leak, and at 50 both images count alike. A pair's L is the mean of its two cells. \
                           “none”: the captions do not tell the two apart."
            }
            Measure::PooledC => "Orange is more merging, and blue less. It has no value with a fixed order.",
            Measure::SoftC | Measure::C => {
                "Orange is more merging, and blue less. A grey cell with ? is at chance or a letter habit."
            }
        };
        format!(
            "How much the column's image leaks into questions about the row's, with just those two shown. {scale} Click a cell to see its pair above."
        )
    }

    pub fn show(&mut self, ui: &mut Ui, state: &mut State) {
        let pictures = state.inputs.pictures.clone();
        let count = pictures.len().min(MAX_IMAGES);
        if count < 2 {
            return;
        }
        ui.separator();
        ui.horizontal(|ui| {
            ui.heading("Leakage matrix");
            choice(ui, &mut self.measure, Measure::VARIANTS, |measure| measure.to_string());
            ui.checkbox(&mut self.with_method, format!("with {}", state.settings().label()));
        });
        note(ui, self.explanation());
        if pictures.len() > count {
            warning(ui, format!("The matrix covers the first {count} images."));
        }
        let size = vec2(66.0, 44.0);
        let measure = format!("{}{}", self.measure, if self.with_method { " with the method" } else { "" });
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
                        if asked == other {
                            ui.label("");
                            continue;
                        }
                        let (text, fill, value) = match self.reading(state, pair, usize::from(asked > other)) {
                            Ok(Reading { points: None, .. }) => ("none".into(), Some(diverging(0.0)), "none".into()),
                            Ok(Reading { points: Some(points), doubt: Some(doubt) }) => {
                                (format!("{points:+.0} ?"), Some(diverging(0.0)), format!("{points:+.1}, {doubt}"))
                            }
                            Ok(Reading { points: Some(points), .. }) => {
                                let text = if self.measure == Measure::L {
                                    format!("{points:.0}")
                                } else {
                                    format!("{points:+.0}")
                                };
                                (text, Some(diverging(points as f32 / 100.0)), format!("{points:+.1}"))
                            }
                            Err(why) => {
                                waiting = Some(why);
                                (String::new(), None, "not computed".into())
                            }
                        };
                        let label = format!("Image {} into image {}: {measure} {value}", other + 1, asked + 1);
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
