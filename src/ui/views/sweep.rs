//! A heat map over two of the method's parameters. Every cell is computed; none is interpolated.

use super::sweep_axes::Axis;
use super::widgets::{cell, choice, colour, diverging, ink_on, missing, note};
use crate::analysis::{Doubt, ProbeRequest, Settings};
use crate::method::Layers;
use crate::service::{AnswerOnly, Missing, ScoreWord, SweepWord};
use crate::ui::state::State;
use egui::{Color32, Sense, Ui, vec2};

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
        let current = state.settings();
        let method = current.label();
        let depth = state.service.loaded().map(|model| model.depth);
        let (down, across) = (Axis::down(&current), Axis::across(&current, depth));
        let places = match across.name {
            "" => format!("at each {}", down.name),
            name => format!("at each {} (down) and {name} (across)", down.name),
        };
        ui.horizontal(|ui| {
            ui.heading("Sweep");
            choice(ui, &mut self.subject, &subjects, |subject| match subject {
                Subject::Answer => "The answer".into(),
                Subject::Word(index) => format!("The word “{}”", watched[index]),
                Subject::Leakage => format!("C with {method}"),
            });
        });
        let step = state.selection().map_or(0, |(_, step)| step) + 1;
        note(
            ui,
            match self.subject {
                Subject::Answer => format!(
                    "The answer of {method} {places}. Click a cell to set the sliders. Watch a word in Compare to sweep it too."
                ),
                Subject::Word(_) => format!(
                    "The word's probability under {method} at step {step}, after the current answer's words so far, {places}."
                ),
                Subject::Leakage => format!(
                    "{} in points {places}. A lower C is no gain if the choices went to the other image. A grey cell with ? is at chance or a letter habit.",
                    current.symbol("C")
                ),
            },
        );
        let cells_of = |row: usize| -> Vec<Settings> {
            across.stops.iter().map(|column| column.over(down.stops[row].over(current))).collect()
        };
        let mut rows = vec![Vec::new(); down.stops.len()];
        let mut waiting = Missing::Waiting;
        // The rows nearest the slider fill in first.
        let mut order: Vec<usize> = (0..rows.len()).collect();
        order
            .sort_by_key(|&row| ((down.stops[row].over(current).lambda - current.lambda).abs() * 100.0).round() as u32);
        for row in order {
            rows[row] = self.row(state, &cells_of(row)).unwrap_or_else(|why| {
                if why != Missing::Waiting {
                    waiting = why;
                }
                Vec::new()
            });
        }
        let is_full = rows.iter().all(|row| row.len() == across.stops.len());
        let answers = grid(ui, state, &down, &across, &rows);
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

    /// The values of `cells`, as far as they have arrived.
    fn row(&self, state: &mut State, cells: &[Settings]) -> Result<Vec<Value>, Missing> {
        let mut values = Vec::new();
        let is_one_run =
            |a: &Settings, b: &Settings| self.subject != Subject::Answer && a.for_scoring() == b.for_scoring();
        for run in cells.chunk_by(is_one_run) {
            match self.values(state, run) {
                Ok(more) => values.extend(more),
                Err(Missing::Waiting) => break,
                Err(failed) => return Err(failed),
            }
        }
        Ok(values)
    }

    /// For cells that differ only in α, which one query serves.
    fn values(&self, state: &mut State, cells: &[Settings]) -> Result<Vec<Value>, Missing> {
        let request = state.request().with(cells[0]);
        let alphas = cells.iter().map(|cell| cell.alpha);
        match self.subject {
            Subject::Answer => {
                let answer = state.need(AnswerOnly(request))?;
                Ok(vec![Value::Answer { text: answer.text.clone(), is_baseline: answer.is_baseline }])
            }
            Subject::Word(index) => {
                let (shown, step) = state.selection().filter(|_| state.is_current()).ok_or(Missing::Waiting)?;
                let tokens = state.word_tokens(&state.inputs.watched[index].clone()).ok_or(Missing::Waiting)?;
                let prefix = shown.comparison.tokens()[..step].to_vec();
                let word = ScoreWord { request: request.without_alpha(), prefix, tokens };
                let probabilities = state.need(SweepWord { word, alphas: alphas.collect() })?;
                Ok(probabilities.iter().copied().map(Value::Probability).collect())
            }
            Subject::Leakage => {
                let pair = state.probe_request(state.pair, cells[0].lambda).ok_or(Missing::Waiting)?;
                let probe = state.need(ProbeRequest { settings: cells[0].for_scoring(), ..pair })?;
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
fn grid(ui: &mut Ui, state: &mut State, down: &Axis, across: &Axis, rows: &[Vec<Value>]) -> Vec<LegendEntry> {
    let mut answers: Vec<LegendEntry> = Vec::new();
    let widest = if across.name == "α" { 66.0 } else { 90.0 };
    let size = vec2(((ui.available_width() - 70.0) / across.stops.len() as f32 - 2.0).clamp(40.0, widest), 28.0);
    let current = state.settings();
    let symbol = current.symbol("C");
    let depth = state.service.loaded().map_or(0, |model| model.depth);
    let as_run = |settings: Settings| Settings { layers: Some(Layers::within(settings.layers, depth)), ..settings };
    egui::Grid::new("sweep").spacing(vec2(2.0, 2.0)).show(ui, |ui| {
        ui.label("");
        across.stops.iter().for_each(|column| _ = ui.add_sized([size.x, 16.0], egui::Label::new(&column.heading)));
        ui.end_row();
        for (stop, row) in down.stops.iter().zip(rows) {
            ui.label(&stop.heading);
            for (index, column) in across.stops.iter().enumerate() {
                let (text, fill, detail) = match row.get(index) {
                    None => (String::new(), None, "not computed".into()),
                    Some(Value::Probability(value)) => (
                        format!("{:.1}%", 100.0 * value),
                        Some(diverging(value.sqrt())),
                        format!("probability {value:.6}"),
                    ),
                    Some(Value::Points(value, Some(doubt))) => {
                        (format!("{value:+.0} ?"), Some(diverging(0.0)), format!("{symbol} {value:+.1}, {doubt}"))
                    }
                    Some(Value::Points(value, None)) => (
                        format!("{value:+.0}"),
                        Some(diverging(*value as f32 / 100.0)),
                        format!("{symbol} {value:+.1}"),
                    ),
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
                let name = format!("{}, {}: {detail}", stop.heading, column.heading);
                let is_current = as_run(column.over(stop.over(current))) == as_run(current);
                if cell(ui, size, fill, &text, is_current, name.clone()).on_hover_text(name).clicked() {
                    // Labels make another row in Compare, which is then given these values.
                    state.select_method(stop.over(state.preferences.settings));
                    state.preferences.settings = column.over(stop.over(state.preferences.settings));
                }
            }
            ui.end_row();
        }
    });
    answers
}
