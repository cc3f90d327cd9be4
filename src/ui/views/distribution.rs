//! One step: every pass and `f_final` side by side, on shared token rows and one axis.

use super::widgets::{colour, field, named, note, paint_picture, symbol, was_entered};
use crate::analysis::{Column, Continuation, StepTable};
use crate::method::Pass;
use crate::report::pass_colour;
use crate::service::ScoreWord;
use crate::ui::methods::row_key;
use crate::ui::shown::Shown;
use crate::ui::state::State;
use egui::{Align2, Button, FontId, Rect, RichText, Role, ScrollArea, Sense, TextEdit, Ui, pos2, vec2};
use egui_plot::{Bar, BarChart, Plot, PlotBounds};

const ROW: f32 = 21.0;
const TITLE: f32 = 20.0;
const PICTURES: f32 = 46.0;
const LABEL_WIDTH: f32 = 112.0;
const MIN_COLUMN_WIDTH: f32 = 112.0;
const GAP: f32 = 8.0;

#[derive(Default)]
pub struct Distribution {
    word: String,
}

/// A watched word's row. `None` stands for a value that has not been computed.
struct WordRow {
    text: String,
    /// In each column.
    log_probabilities: Option<Vec<f32>>,
    /// Of its first token, in each column.
    logits: Option<Vec<f32>>,
    tokens: usize,
}

/// One bar.
struct Value {
    name: String,
    probability: Option<f32>,
    logit: Option<f32>,
    is_token: bool,
}

impl Distribution {
    /// Returns a token that the user wants the chosen one explained against.
    pub fn show(&mut self, ui: &mut Ui, state: &mut State) -> Option<u32> {
        let (shown, step) = state.selection()?;
        toolbar(ui, state, &shown, step);
        let table = shown.table(step, state.plotted_alpha(), state.preferences.scale_matched);
        let words: Vec<WordRow> =
            state.inputs.watched.clone().into_iter().map(|text| word_row(state, &shown, step, text)).collect();
        let logits = table
            .columns
            .iter()
            .flat_map(|column| &column.logits)
            .chain(words.iter().flat_map(|word| word.logits.iter().flatten()));
        let (low, high) = logits
            .filter(|logit| logit.is_finite())
            .fold((0f32, 1f32), |(low, high), &logit| (low.min(logit), high.max(logit)));
        let axis = if state.preferences.show_logits { [low.floor(), high.ceil()] } else { [0.0, 1.0] };
        let mut rival = None;
        ui.horizontal_top(|ui| {
            ui.spacing_mut().item_spacing = vec2(GAP, 0.0);
            ui.vertical(|ui| rival = labels(ui, state, &shown, step, &table, &words));
            let width =
                (ui.available_width() / table.columns.len() as f32 - GAP).clamp(MIN_COLUMN_WIDTH, 260.0).floor();
            let mut show = |ui: &mut Ui, index: usize| {
                let column = &table.columns[index];
                let values = values(&shown, &table, &words, index);
                ui.vertical(|ui| {
                    header(ui, state, &shown, column, width);
                    bars(ui, column, &values, width, axis, state.preferences.show_logits);
                });
            };
            // With many images the passes scroll, and f_final stays in view.
            let last = table.columns.len() - 1;
            let area = ScrollArea::horizontal()
                .max_width(ui.available_width() - width - GAP)
                .scroll_bar_visibility(egui::scroll_area::ScrollBarVisibility::VisibleWhenNeeded);
            ui.spacing_mut().scroll = egui::style::ScrollStyle::solid();
            area.show(ui, |ui| ui.horizontal_top(|ui| (0..last).for_each(|index| show(ui, index))));
            show(ui, last);
        });
        ui.horizontal(|ui| {
            let typed = field(
                ui,
                TextEdit::singleline(&mut self.word).hint_text("Watch a word").desired_width(LABEL_WIDTH - 8.0),
                "Watch a word",
            );
            if was_entered(ui, &typed) {
                watch(state, &std::mem::take(&mut self.word));
            }
            let stored = if table.columns.iter().any(|column| column.approximate) {
                " ~ is approximate: a run file keeps the likely tokens only."
            } else {
                ""
            };
            note(
                ui,
                format!(
                    "All bars run from {} to {}. Click a token to continue from it; · is a space.{stored}",
                    axis[0], axis[1]
                ),
            );
        });
        rival
    }
}

fn watch(state: &mut State, text: &str) {
    let text = text.trim().to_owned();
    if !text.is_empty() && !state.inputs.watched.contains(&text) {
        state.inputs.watched.push(text);
    }
}

pub fn step_picker(ui: &mut Ui, state: &mut State, shown: &Shown, step: usize) {
    let steps = shown.words.len();
    for (glyph, name, target) in
        [("◀", "Previous step", step.checked_sub(1)), ("▶", "Next step", Some(step + 1).filter(|&next| next < steps))]
    {
        if named(ui.add_enabled(target.is_some(), Button::new(glyph)), Role::Button, name)
            .on_hover_text("Or use the arrow keys.")
            .clicked()
        {
            state.step = target;
        }
    }
    ui.strong(format!("Step {} of {steps}", step + 1));
}

fn toolbar(ui: &mut Ui, state: &mut State, shown: &Shown, step: usize) {
    ui.horizontal(|ui| {
        step_picker(ui, state, shown, step);
        ui.separator();
        ui.selectable_value(&mut state.preferences.show_logits, false, "Probabilities");
        ui.selectable_value(&mut state.preferences.show_logits, true, "Logits");
        ui.separator();
        ui.checkbox(&mut state.preferences.scale_matched, "Scale-matched").on_hover_text(
            "A sum of N passes looks sharper for that reason alone. This divides it by N, in the plot only.",
        );
    });
}

fn word_row(state: &mut State, shown: &Shown, step: usize, text: String) -> WordRow {
    let comparison = &shown.comparison;
    let alpha = state.plotted_alpha();
    let tokens = state.word_tokens(&text).filter(|_| state.is_current()).unwrap_or_default();
    let first = &comparison.steps[step].logits;
    let continuation = match tokens[..] {
        [] => None,
        [_] => Some(Continuation { tokens: tokens.clone(), steps: vec![first.clone()] }.into()),
        _ => {
            let prefix = comparison.tokens()[..step].to_vec();
            state.need(ScoreWord { request: comparison.request.without_alpha(), prefix, tokens: tokens.clone() }).ok()
        }
    };
    let scale_matched = state.preferences.scale_matched;
    WordRow {
        log_probabilities: continuation.as_ref().and_then(|word| word.log_probabilities(alpha, scale_matched)),
        logits: continuation.and_then(|word| word.first_logits(alpha, scale_matched)),
        tokens: tokens.len(),
        text,
    }
}

fn labels(
    ui: &mut Ui,
    state: &mut State,
    shown: &Shown,
    step: usize,
    table: &StepTable,
    words: &[WordRow],
) -> Option<u32> {
    let vocabulary = &shown.comparison.vocabulary;
    let mut rival = None;
    let row = |ui: &mut Ui, text: RichText, selected: bool| {
        ui.add_sized([LABEL_WIDTH, ROW], Button::selectable(selected, (egui::Atom::grow(), text)).truncate())
    };
    ui.add_space(TITLE + PICTURES);
    for &token in &table.tokens {
        let label = vocabulary.label(token);
        let is_chosen = token == shown.comparison.steps[step].token;
        let response = named(
            row(ui, RichText::new(&label).monospace(), is_chosen),
            Role::Button,
            format!("Continue from {label}"),
        );
        let hint = format!(
            "{label}: {}click to continue from it, or right-click for more.",
            if is_chosen { "the chosen token; " } else { "" }
        );
        if response.clicked() && state.is_current() {
            state.branch(shown, step, token);
        }
        response.on_hover_text(hint).context_menu(|ui| {
            if ui.button("Watch this word").clicked() {
                watch(state, &vocabulary.text(token));
            }
            if !is_chosen && ui.button("Explain why it lost").clicked() {
                rival = Some(token);
            }
        });
    }
    ui.add_sized(
        [LABEL_WIDTH, ROW],
        Button::new((egui::Atom::grow(), RichText::new("all others").weak()))
            .frame_when_inactive(false)
            .sense(Sense::hover()),
    );
    for word in words {
        let hint = match word.tokens {
            0 => "Run the model to see this word. Click to stop watching.".into(),
            1 => "Click to stop watching.".into(),
            count => format!(
                "{count} tokens: the probability is of all of them in a row, and the logit is the first one's. Click to stop watching."
            ),
        };
        let response = row(ui, RichText::new(format!("{} ×", word.text)).color(ui.visuals().hyperlink_color), false);
        if named(response, Role::Button, format!("Stop watching {}", word.text)).on_hover_text(hint).clicked() {
            state.inputs.watched.retain(|text| *text != word.text);
        }
    }
    rival
}

/// The column's name, over what its pass saw.
fn header(ui: &mut Ui, state: &mut State, shown: &Shown, column: &Column, width: f32) {
    let request = &shown.comparison.request;
    let (rect, response) = ui.allocate_exact_size(vec2(width, TITLE + PICTURES), Sense::hover());
    let formula = || format!("What the token is chosen from: {}.", request.settings.method.definition().formula);
    let help = column.pass.as_ref().map_or_else(formula, Pass::description);
    named(response, Role::Label, column.label()).on_hover_text(help);
    if !ui.is_rect_visible(rect) {
        return;
    }
    let title = ui.painter().layout_job(symbol(ui, &column.label()));
    let gloss = column.pass.as_ref().map_or(request.settings.label(), Pass::gloss);
    let gloss = if request.settings.labels && column.pass.is_some() { gloss + ", labelled" } else { gloss };
    let small = FontId::proportional(11.0);
    let weak = ui.visuals().weak_text_color();
    ui.painter_at(rect).text(rect.min + vec2(title.size().x + 6.0, 3.0), Align2::LEFT_TOP, gloss, small.clone(), weak);
    ui.painter().galley(rect.min, title, weak);
    let Some(pass) = &column.pass else {
        let scale = match shown.comparison.recipe.scale() {
            scale if state.preferences.scale_matched => format!("scale-matched:\nthe sum ÷ {scale}"),
            _ if shown.comparison.recipe.cutoff => "the sum, without tokens that\nthe baseline finds unlikely".into(),
            _ => "the sum that the\ntoken is chosen from".into(),
        };
        ui.painter().text(rect.min + vec2(0.0, TITLE + 6.0), Align2::LEFT_TOP, scale, small, weak);
        return;
    };
    // The masks follow the sliders at once, ahead of the model.
    let is_selected = row_key(&request.settings) == row_key(&state.settings());
    let settings = if is_selected { state.settings() } else { request.settings };
    let count = request.pictures.len();
    let per_line = if count <= 3 { count } else { (count as f32 * width / PICTURES / 1.3).sqrt().ceil() as usize };
    let size = vec2((width / per_line as f32).min(60.0), (PICTURES - 4.0) / count.div_ceil(per_line) as f32);
    for (index, view) in pass.views.iter().enumerate() {
        let corner = rect.min + vec2(0.0, TITLE) + size * vec2((index % per_line) as f32, (index / per_line) as f32);
        paint_picture(
            ui,
            state,
            Rect::from_min_size(corner, size - vec2(2.0, 1.0)),
            &request.pictures[view.image],
            view.image,
            settings.masking(view.cover, index),
        );
    }
}

fn values(shown: &Shown, table: &StepTable, words: &[WordRow], index: usize) -> Vec<Value> {
    let column = &table.columns[index];
    let tokens = table.tokens.iter().enumerate().map(|(row, &token)| Value {
        name: shown.comparison.vocabulary.label(token),
        probability: Some(column.probabilities[row]),
        logit: Some(column.logits[row]),
        is_token: true,
    });
    let others = Value { name: "all others".into(), probability: Some(column.remaining), logit: None, is_token: false };
    let words = words.iter().map(|word| Value {
        name: word.text.clone(),
        probability: word.log_probabilities.as_ref().map(|logs| logs[index].exp()),
        logit: word.logits.as_ref().map(|logits| logits[index]),
        is_token: true,
    });
    tokens.chain([others]).chain(words).collect()
}

fn bars(ui: &mut Ui, column: &Column, values: &[Value], width: f32, axis: [f32; 2], show_logits: bool) {
    let fill = colour(pass_colour(column.name()));
    let size = vec2(width, ROW * values.len() as f32);
    let area = Rect::from_min_size(ui.cursor().min, size);
    if !ui.is_rect_visible(area) {
        ui.allocate_space(size);
        return;
    }
    let row_rect = |row: usize| Rect::from_min_size(pos2(area.left(), area.top() + ROW * row as f32), vec2(width, ROW));
    let length =
        |value: &Value| if show_logits { value.logit } else { value.probability }.filter(|length| length.is_finite());
    let mut chart = Vec::new();
    for (row, value) in values.iter().enumerate() {
        ui.painter().rect_filled(
            row_rect(row).shrink2(vec2(0.0, 2.0)),
            0.0,
            ui.visuals().text_color().gamma_multiply(0.06),
        );
        let fill = fill.gamma_multiply(if value.is_token { 0.8 } else { 0.3 });
        chart.extend(length(value).map(|length| {
            Bar::new(-(row as f64) - 0.5, length.into()).width(0.8).fill(fill).stroke(egui::Stroke::NONE)
        }));
    }
    fixed_plot(column.label(), size).show(ui, |plot| {
        plot.set_plot_bounds(PlotBounds::from_min_max([axis[0].into(), -(values.len() as f64)], [axis[1].into(), 0.0]));
        plot.bar_chart(BarChart::new(column.label(), chart).horizontal().allow_hover(false));
    });
    let about = if column.approximate { "~" } else { "" };
    for (row, value) in values.iter().enumerate() {
        let text = match (length(value), value.probability) {
            (Some(logit), _) if show_logits => format!("{logit:.2}"),
            _ if value.logit == Some(f32::NEG_INFINITY) => "cut off".into(),
            (_, Some(probability)) if probability < 0.001 && !show_logits => "<0.1%".into(),
            (_, Some(probability)) if !show_logits || !value.is_token => format!("{about}{:.1}%", 100.0 * probability),
            (_, Some(_)) => "cut off".into(),
            (_, None) => "…".into(),
        };
        let rect = row_rect(row);
        ui.painter().text(
            rect.right_center() - vec2(3.0, 0.0),
            Align2::RIGHT_CENTER,
            text,
            FontId::proportional(12.0),
            ui.visuals().strong_text_color(),
        );
        let exact = [
            value.probability.map(|probability| format!("probability {about}{probability:.6}")),
            value.logit.map(|logit| format!("logit {logit:.4}")),
        ];
        let exact = format!(
            "{} in {}: {}",
            value.name,
            column.label(),
            exact.into_iter().flatten().collect::<Vec<_>>().join(", ")
        );
        named(ui.interact(rect, ui.scope_id().with((column.label(), row)), Sense::hover()), Role::Label, &exact)
            .on_hover_text(&exact);
    }
}

/// A plot without axes that the pointer cannot move.
pub fn fixed_plot<'a>(name: String, size: egui::Vec2) -> Plot<'a> {
    let plot = Plot::new(name).width(size.x).height(size.y).min_size(size).sense(Sense::hover());
    let plot =
        plot.show_axes(false).show_grid(false).show_background(false).show_x(false).show_y(false).show_crosshair(false);
    plot.allow_drag(false).allow_zoom(false).allow_scroll(false).allow_boxed_zoom(false).allow_double_click_reset(false)
}
