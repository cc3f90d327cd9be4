//! A λ×α heat map. Every cell is computed; none is interpolated.

use crate::analysis::Settings;
use crate::ui::jobs::{Job, Output};
use crate::ui::state::State;
use egui::{Color32, Sense, Ui, vec2};
use super::widgets::{cell, choice, colour, diverging, ink_on, missing, note};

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
    Points(f64),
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
            Subject::Leakage => "C_focus in points at each λ (down) and α (across). A lower C is no gain if the choices went to the other image.".into(),
        });
        let (mut rows, mut waiting) = (vec![Vec::new(); STEPS as usize + 1], None);
        // The rows nearest the slider fill in first.
        let mut order: Vec<u32> = (0..=STEPS).collect();
        order.sort_by_key(|&row| ((tenths(row) - state.settings().lambda).abs() * 100.0).round() as u32);
        for row in order {
            rows[row as usize] = self.row(state, tenths(row)).unwrap_or_else(|output| {
                waiting = output.or(waiting.take());
                Vec::new()
            });
        }
        let is_full = rows.iter().all(|row| row.len() > STEPS as usize);
        let answers = grid(ui, state, &rows);
        if !is_full {
            missing(ui, state, waiting, "the sweep");
        }
        for (name, fill, text) in answers {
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
    fn row(&self, state: &mut State, lambda: f64) -> Result<Vec<Value>, Option<Output>> {
        let (request, alphas) = (state.request(), (0..=STEPS).map(tenths));
        let at = |alpha| request.with(Settings { lambda, alpha, ..request.settings });
        match self.subject {
            Subject::Answer => {
                let cells = alphas.map_while(|alpha| state.need(Job::Answer(at(alpha))));
                let value = |output| match output {
                    Output::Answer { text, is_baseline } => Ok(Value::Answer { text, is_baseline }),
                    other => Err(Some(other)),
                };
                cells.map(value).collect()
            }
            Subject::Word(index) => {
                let (shown, step) = state.selection().filter(|_| state.is_current()).ok_or(None)?;
                let tokens = state.word_tokens(&state.inputs.watched[index].clone()).ok_or(None)?;
                let prefix = shown.comparison.tokens()[..step].to_vec();
                match state.need(Job::WordSweep { request: at(0.0), prefix, tokens, alphas: alphas.collect() }) {
                    Some(Output::Probabilities(values)) => Ok(values.into_iter().map(Value::Probability).collect()),
                    other => Err(other),
                }
            }
            Subject::Leakage => match state.need(Job::Probe(state.probe_request(state.pair, lambda).ok_or(None)?)) {
                Some(Output::Probe(probe)) => {
                    Ok(alphas.map(|alpha| Value::Points(probe.leakage(alpha, None).c_focus())).collect())
                }
                other => Err(other),
            },
        }
    }
}

/// Returns the legend: each distinct answer with its name and colour.
fn grid(ui: &mut Ui, state: &mut State, rows: &[Vec<Value>]) -> Vec<(String, Color32, String)> {
    let mut answers: Vec<(String, Color32, String)> = Vec::new();
    let (size, current) =
        (vec2(((ui.available_width() - 60.0) / 11.0 - 2.0).clamp(40.0, 66.0), 28.0), state.settings());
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
                    Some(Value::Points(value)) => {
                        (format!("{value:+.0}"), Some(diverging(*value as f32 / 100.0)), format!("C_focus {value:+.1}"))
                    }
                    Some(Value::Answer { text, is_baseline }) => {
                        let text =
                            format!("{}{}", text.trim(), if *is_baseline { "  (the baseline's answer)" } else { "" });
                        let index = answers.iter().position(|answer| answer.2 == text).unwrap_or_else(|| {
                            let number = answers.iter().filter(|answer| answer.1 != BASELINE_COLOUR).count();
                            let own = ((number + 1).to_string(), colour(ANSWER_COLOURS[number % ANSWER_COLOURS.len()]));
                            let (name, fill) = if *is_baseline { ("=".into(), BASELINE_COLOUR) } else { own };
                            answers.push((name, fill, text.clone()));
                            answers.len() - 1
                        });
                        (answers[index].0.clone(), Some(answers[index].1), text)
                    }
                };
                let (alpha, settings) = (tenths(column), &mut state.preferences.settings);
                let name = format!("λ {lambda:.1}, α {alpha:.1}: {detail}");
                if cell(ui, size, fill, &text, (lambda, alpha) == (current.lambda, current.alpha), name.clone())
                    .on_hover_text(name)
                    .clicked()
                {
                    (settings.lambda, settings.alpha) = (lambda, alpha);
                    state.resume();
                }
            }
            ui.end_row();
        }
    });
    answers
}
