//! A λ×α heat map. Every cell is computed; none is interpolated.

use super::widgets::{cell, choice, colour, diverging, ink_on, missing, note};
use crate::analysis::{Doubt, Settings};
use crate::service::{AnswerOnly, Missing, ScoreWord, SweepWord};
use crate::ui::state::State;
use egui::{Color32, Sense, Ui, vec2};

const STEPS: u32 = 10;
/// Paul Tol's muted colours, for answers that differ from the baseline's.
const ANSWER_COLOURS: [[u8; 3]; 8] = [
    [0x88, 0xCC, 0xEE],
    [0xCC, 0x66, 0x77],
    [0xDD, 0xCC, 0x77],
    [0x11, 0x77, 0x33],
    [0x33, 0x22, 0x88],
    [0xAA, 0x44, 0x99],
    [0x44, 0xAA, 0x99],
    [0x99, 0x99, 0x33],
];
const BASELINE_COLOUR: Color32 = Color32::from_gray(190);

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Subject {
    #[default]
    Answer,
    Word(usize),
    Leakage,
}

#[derive(Default)]
pub struct Sweep {
    subject: Subject,
}

#[derive(Clone)]
enum Value {
    Answer { text: String, is_baseline: bool },
    Probability(f32),
    Points(f64, Option<Doubt>),
}

fn tenths(step: u32) -> f64 {
    f64::from(step) / f64::from(STEPS)
}

impl Sweep {
    pub fn show(&mut self, ui: &mut Ui, state: &mut State) {
        let watched = state.inputs.watched.clone();
        let mut subjects = vec![Subject::Answer];
        subjects.extend(
            (0..watched.len()).map(Subject::Word).chain((state.inputs.pictures.len() > 1).then_some(Subject::Leakage)),
        );
        if !subjects.contains(&self.subject) {
            self.subject = Subject::Answer;
        }
        let method = state.method().label();
        ui.horizontal(|ui| {
            ui.heading("Sweep");
            choice(ui, &mut self.subject, &subjects, |subject| match subject {
                Subject::Answer => "The answer".into(),
                Subject::Word(index) => format!("The word “{}”", watched[index]),
                Subject::Leakage => format!("C with {method}"),
            });
        });
        let step = state.selection().map_or(0, |(_, step)| step) + 1;
        note(ui, match self.subject {
            Subject::Answer => format!("{method}'s answer at each λ (down) and α (across). Click a cell to set the sliders. Watch a word in Compare to sweep it too."),
            Subject::Word(_) => format!("The word's probability under {method} at step {step}, after the current answer's words so far, at each λ (down) and α (across)."),
            Subject::Leakage => "C_focus in points at each λ (down) and α (across). A lower C is no gain if the choices went to the other image. A grey cell with ? is at chance or a letter habit.".into(),
        });
        let mut rows = vec![Vec::new(); STEPS as usize + 1];
        let mut waiting = Missing::Waiting;
        // The rows nearest the slider fill in first.
        let mut order: Vec<u32> = (0..=STEPS).collect();
        order.sort_by_key(|&row| ((tenths(row) - state.settings().lambda).abs() * 100.0).round() as u32);
        for row in order {
            rows[row as usize] = self.row(state, tenths(row)).unwrap_or_else(|why| {
                if why != Missing::Waiting {
                    waiting = why;
                }
                Vec::new()
            });
        }
        let is_full = rows.iter().all(|row| row.len() > STEPS as usize);
        let answers = grid(ui, state, &rows);
        if !is_full {
            missing(ui, state, waiting, "the sweep");
        }
        for LegendEntry { name, fill, text } in answers {
            ui.horizontal_top(|ui| {
                let (rect, _) = ui.allocate_exact_size(vec2(24.0, 17.0), Sense::hover());
                ui.painter().rect_filled(rect, 2.0, fill);
                ui.painter().text(
                    rect.center(),
                    egui::Align2::CENTER_CENTER,
                    name,
                    egui::FontId::proportional(12.0),
                    ink_on(fill),
                );
                let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
                ui.add(egui::Label::new(if line.is_empty() { "(no words)" } else { &line }).truncate());
            });
        }
    }

    /// The cells of one λ, as far as they have arrived.
    fn row(&self, state: &mut State, lambda: f64) -> Result<Vec<Value>, Missing> {
        let request = state.request();
        let alphas = (0..=STEPS).map(tenths);
        let at = |alpha| request.with(Settings { lambda, alpha, ..request.settings });
        match self.subject {
            Subject::Answer => {
                let mut cells = Vec::new();
                for alpha in alphas {
                    match state.need(AnswerOnly(at(alpha))) {
                        Ok(answer) => {
                            cells.push(Value::Answer { text: answer.text.clone(), is_baseline: answer.is_baseline })
                        }
                        Err(Missing::Waiting) => break,
                        Err(failed) => return Err(failed),
                    }
                }
                Ok(cells)
            }
            Subject::Word(index) => {
                let (shown, step) = state.selection().filter(|_| state.is_current()).ok_or(Missing::Waiting)?;
                let tokens = state.word_tokens(&state.inputs.watched[index].clone()).ok_or(Missing::Waiting)?;
                let prefix = shown.comparison.tokens()[..step].to_vec();
                let word = ScoreWord { request: at(0.0), prefix, tokens };
                Ok(state
                    .need(SweepWord { word, alphas: alphas.collect() })?
                    .iter()
                    .copied()
                    .map(Value::Probability)
                    .collect())
            }
            Subject::Leakage => {
                let probe = state.need(state.probe_request(state.pair, lambda).ok_or(Missing::Waiting)?)?;
                Ok(alphas
                    .map(|alpha| Value::Points(probe.leakage(alpha, None).c_focus(), probe.method_doubt(alpha)))
                    .collect())
            }
        }
    }
}

/// One distinct answer.
struct LegendEntry {
    name: String,
    fill: Color32,
    text: String,
}

/// Returns the legend.
fn grid(ui: &mut Ui, state: &mut State, rows: &[Vec<Value>]) -> Vec<LegendEntry> {
    let mut answers: Vec<LegendEntry> = Vec::new();
    let size = vec2(((ui.available_width() - 60.0) / 11.0 - 2.0).clamp(40.0, 66.0), 28.0);
    let current = state.settings();
    egui::Grid::new("sweep").spacing(vec2(2.0, 2.0)).show(ui, |ui| {
        ui.label("");
        (0..=STEPS)
            .for_each(|column| _ = ui.add_sized([size.x, 16.0], egui::Label::new(format!("α {:.1}", tenths(column)))));
        ui.end_row();
        for (lambda, row) in (0..).map(tenths).zip(rows) {
            ui.label(format!("λ {lambda:.1}"));
            for column in 0..=STEPS {
                let (text, fill, detail) = match row.get(column as usize) {
                    None => (String::new(), None, "not computed".into()),
                    Some(Value::Probability(value)) => (
                        format!("{:.1}%", 100.0 * value),
                        Some(diverging(value.sqrt())),
                        format!("probability {value:.6}"),
                    ),
                    Some(Value::Points(value, Some(doubt))) => {
                        (format!("{value:+.0} ?"), Some(diverging(0.0)), format!("C_focus {value:+.1}, {doubt}"))
                    }
                    Some(Value::Points(value, None)) => {
                        (format!("{value:+.0}"), Some(diverging(*value as f32 / 100.0)), format!("C_focus {value:+.1}"))
                    }
                    Some(Value::Answer { text, is_baseline }) => {
                        let text =
                            format!("{}{}", text.trim(), if *is_baseline { "  (the baseline's answer)" } else { "" });
                        let index = answers.iter().position(|answer| answer.text == text).unwrap_or_else(|| {
                            let number = answers.iter().filter(|answer| answer.fill != BASELINE_COLOUR).count();
                            let own = ((number + 1).to_string(), colour(ANSWER_COLOURS[number % ANSWER_COLOURS.len()]));
                            let (name, fill) = if *is_baseline { ("=".into(), BASELINE_COLOUR) } else { own };
                            answers.push(LegendEntry { name, fill, text: text.clone() });
                            answers.len() - 1
                        });
                        (answers[index].name.clone(), Some(answers[index].fill), text)
                    }
                };
                let alpha = tenths(column);
                let settings = &mut state.preferences.settings;
                let name = format!("λ {lambda:.1}, α {alpha:.1}: {detail}");
                if cell(ui, size, fill, &text, (lambda, alpha) == (current.lambda, current.alpha), name.clone())
                    .on_hover_text(name)
                    .clicked()
                {
                    settings.lambda = lambda;
                    settings.alpha = alpha;
                    state.resume();
                }
            }
            ui.end_row();
        }
    });
    answers
}
