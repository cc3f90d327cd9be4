//! A row for each answer: its method, its tinted words, its L and its cost.

use super::drawn::draw;
use super::widgets::{named, note, text_width, warning};
use crate::analysis::{Comparison, MethodAnswer, Part, Settings, Side, Word};
use crate::figure::Target;
use crate::method::{Method, share_text};
use crate::report::figures::{Answer, L_HELP};
use crate::service::{Arrived, Missing};
use crate::ui::methods::{is_permanent, row_key};
use crate::ui::state::State;
use egui::{Align, Button, Layout, RichText, Role, ScrollArea, Ui, vec2};
use std::ops::Range;

const HEIGHT: f32 = 21.0;
/// Four lines. A longer answer scrolls.
const ANSWER_HEIGHT: f32 = 88.0;
const FIGURES_WIDTH: f32 = 206.0;
const COST_HELP: &str =
    "What the method needs for its answer: passes through the language model, and images through the vision tower.";

enum Content {
    /// One of the two that the plots below are about.
    Plotted(Side),
    Other(Arrived<MethodAnswer>),
}

pub struct Row {
    pub settings: Settings,
    content: Content,
    pub words: Result<Vec<Word>, Missing>,
}

impl Row {
    /// The comparison's own two answers and, `with_others`, those of the other methods.
    pub fn all(state: &mut State, comparison: &Comparison, with_others: bool) -> Vec<Self> {
        let mut rows = Vec::new();
        // A baseline that is the method needs one row.
        let is_own_baseline = comparison.settings().method == Method::BASELINE;
        for side in Side::BOTH.into_iter().skip(usize::from(is_own_baseline)) {
            let words = state.trace(comparison, side, Part::Sources).map(|trace| trace.words());
            rows.push(Self { settings: comparison.settings_of(side), content: Content::Plotted(side), words });
        }
        for settings in state.other_methods(comparison).into_iter().filter(|_| with_others) {
            let answer = state.other_answer(comparison, settings);
            let words = answer.clone().map(|answer| answer.trace.words());
            rows.push(Self { settings, content: Content::Other(answer), words });
        }
        rows.sort_by_key(|row| row_key(&row.settings));
        rows
    }

    pub fn is_plotted(&self) -> bool {
        matches!(self.content, Content::Plotted(_))
    }

    /// `None` until it has been computed.
    pub fn answer<'a>(&'a self, scene: &Scene<'a>) -> Option<Answer<'a>> {
        let comparison = scene.comparison;
        match &self.content {
            &Content::Plotted(side) => {
                let mut answer = Answer::plotted(comparison, side, self.words.clone().unwrap_or_default());
                let plotted = comparison.plotted_steps(side);
                match &scene.marked {
                    Marked::Step(step) => {
                        answer.selected = *step..plotted.min(step + 1);
                        answer.later_hint = Some((
                            plotted,
                            "The baseline went its own way here, so the passes were not run on these words.",
                        ));
                    }
                    Marked::Word(traced) => {
                        answer.selected =
                            traced.iter().find(|(own, _)| *own == side).map_or(0..0, |(_, word)| word.tokens.clone());
                    }
                }
                Some(answer)
            }
            Content::Other(other) => {
                let mut answer = Answer::other(self.settings, other.as_ref().ok()?, comparison.forced);
                answer.later_hint = Some((0, "Click to see this method's passes."));
                Some(answer)
            }
        }
    }

    /// The plain baseline's pass is among FOCUS's.
    fn select(&self, state: &mut State) {
        match (self.settings.method == Method::BASELINE && !self.settings.labels, state.settings().labels) {
            (true, true) => state.select_focus(),
            (true, false) => {}
            (false, _) => state.select_method(self.settings),
        }
    }
}

#[derive(Default)]
pub struct AnswerRows {
    /// For each plotted answer, the selected tokens that were last scrolled into view.
    revealed: [Range<usize>; 2],
}

/// What the frame marks, which is what the view below is about.
pub enum Marked {
    Step(usize),
    Word(Option<(Side, Word)>),
}

/// What the rows of one frame have in common.
pub struct Scene<'a> {
    pub comparison: &'a Comparison,
    pub asked: &'a [usize],
    pub marked: Marked,
    /// Each row has its L and its cost, and can be selected or removed.
    pub compares: bool,
}

impl AnswerRows {
    pub fn show(&mut self, ui: &mut Ui, state: &mut State, rows: &[Row], scene: &Scene) {
        let name_width = rows.iter().map(|row| text_width(ui, &row.settings.label())).fold(60.0, f32::max) + 18.0;
        let figures_width = if scene.compares { FIGURES_WIDTH } else { 0.0 };
        let text_width = (ui.available_width() - name_width - figures_width - 16.0).max(120.0);
        for row in rows {
            ui.horizontal_top(|ui| {
                let cell = |ui: &mut Ui, width: f32, layout: Layout, content: &mut dyn FnMut(&mut Ui)| {
                    ui.allocate_ui_with_layout(vec2(width, HEIGHT), layout, |ui| {
                        ui.set_width(width);
                        content(ui);
                    });
                };
                cell(ui, name_width, Layout::left_to_right(Align::Center), &mut |ui| name(ui, state, row, scene));
                cell(ui, text_width, Layout::top_down(Align::LEFT), &mut |ui| {
                    let area = ScrollArea::vertical()
                        .id_salt(row.settings.label())
                        .max_height(ANSWER_HEIGHT)
                        .min_scrolled_height(ANSWER_HEIGHT);
                    area.auto_shrink([false, true]).show(ui, |ui| self.answer(ui, state, row, scene));
                });
                if scene.compares {
                    cell(ui, figures_width, Layout::left_to_right(Align::Center), &mut |ui| {
                        figures(ui, state, row, scene)
                    });
                }
            });
        }
    }

    fn answer(&mut self, ui: &mut Ui, state: &mut State, row: &Row, scene: &Scene) {
        let Some(answer) = row.answer(scene) else {
            return match &row.words {
                Err(Missing::Failed(cause)) => warning(ui, format!("{} failed: {cause}", row.settings.label())),
                _ => _ = ui.weak(if state.live { "Waiting for its turn…" } else { "Press Run for its answer." }),
            };
        };
        let drawn = draw(ui, state, &answer.clickable_text(scene.asked));
        if let Content::Plotted(side) = row.content {
            let revealed = &mut self.revealed[usize::from(side == Side::Method)];
            if std::mem::replace(revealed, answer.selected.clone()) != answer.selected && !answer.selected.is_empty() {
                let first = drawn.0.iter().find(|(target, _)| *target == Target::Token(answer.selected.start));
                first.inspect(|(_, token)| token.scroll_to_me(None));
            }
        }
        let Some(Target::Token(step)) = drawn.clicked() else { return };
        match row.content {
            Content::Plotted(side) => {
                state.selected.step = Some(step.min(scene.comparison.plotted_steps(side) - 1));
                state.selected.traced = Some((side, step));
            }
            Content::Other(_) => {
                row.select(state);
                state.selected.step = Some(step);
            }
        }
    }
}

fn name(ui: &mut Ui, state: &mut State, row: &Row, scene: &Scene) {
    let label = row.settings.label();
    let help = format!("{}\n{}", row.settings.summary(), row.settings.credit());
    if !scene.compares {
        ui.strong(label).on_hover_text(help);
        return;
    }
    let is_selected = row_key(&row.settings) == row_key(&state.settings());
    let button = ui.add(Button::selectable(is_selected, RichText::new(&label).strong()));
    if named(button, Role::Button, format!("Show the passes of {label}")).on_hover_text(help).clicked() {
        row.select(state);
    }
}

fn figures(ui: &mut Ui, state: &mut State, row: &Row, scene: &Scene) {
    let comparison = scene.comparison;
    let label = row.settings.label();
    ui.spacing_mut().item_spacing.x = 5.0;
    let (share, help) = match state.leak_of(comparison, row.settings, false) {
        _ if comparison.request.pictures.len() < 2 => ("none".into(), "L needs two images.".into()),
        Ok(leak) => (
            share_text(leak.share()),
            format!("0 is no leak, 50 ignores which image is asked for, and below 0 overcorrects. {L_HELP}"),
        ),
        Err(Missing::Failed(cause)) => ("none".into(), cause),
        Err(Missing::Waiting) => ("…".into(), "L has not been computed yet.".into()),
    };
    let leak = ui.add_sized([52.0, HEIGHT], egui::Label::new(format!("L {share}")));
    named(leak, Role::Label, format!("{label} has L {share}")).on_hover_text(help);
    let cost = comparison.request.with(row.settings).answer_cost().to_string();
    named(note(ui, &cost), Role::Label, format!("{label} costs {cost}")).on_hover_text(COST_HELP);
    let has_own_row = state.methods().iter().any(|own| row_key(own) == row_key(&row.settings));
    if has_own_row && !is_permanent(&row.settings) {
        let remove = named(ui.small_button("×"), Role::Button, format!("Remove {label}"));
        if remove.on_hover_text("Remove this answer.").clicked() {
            state.checkpoint_history();
            state.remove_method(&row.settings);
        }
    }
}
