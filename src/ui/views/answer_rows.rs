//! A row for each answer: its method, its tinted words, its L and its cost.

use super::leak_scale::L_HELP;
use super::tokens::{Selects, Tokens};
use super::widgets::{named, note, text_width, warning};
use crate::analysis::{Comparison, MethodAnswer, Part, Settings, Side, Word};
use crate::method::{Method, share_text};
use crate::service::{Arrived, Missing};
use crate::ui::methods::{is_permanent, row_key};
use crate::ui::shown::Shown;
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

/// What the rows of one frame have in common.
pub struct Scene<'a> {
    pub shown: &'a Shown,
    pub step: usize,
    pub asked: &'a [usize],
    /// The word that the Trace tab is about.
    pub traced: Option<(Side, Word)>,
    pub selects: Selects,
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
                    area.auto_shrink([false, true])
                        .show(ui, |ui| ui.horizontal_wrapped(|ui| self.answer(ui, state, row, scene)));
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
        let name = row.settings.label();
        let words = row.words.as_deref().unwrap_or_default();
        match &row.content {
            &Content::Plotted(side) => self.plotted_answer(ui, state, side, words, scene),
            Content::Other(Ok(answer)) => {
                let spelled = answer.trace.vocabulary.spell(&answer.trace.reply);
                let tokens = Tokens {
                    name: &name,
                    vocabulary: &answer.trace.vocabulary,
                    tokens: &answer.trace.reply,
                    spelled: &spelled,
                    words,
                    asked: scene.asked,
                    forced: scene.shown.comparison.forced,
                    is_cut: answer.is_cut,
                    parting: None,
                    plotted: 0,
                    unplotted_hint: Some("Click to see this method's passes."),
                    selected: 0..0,
                    reveal: false,
                };
                if let Some(step) = tokens.show(ui) {
                    row.select(state);
                    state.step = Some(step);
                }
            }
            Content::Other(Err(Missing::Failed(cause))) => warning(ui, format!("{name} failed: {cause}")),
            Content::Other(Err(Missing::Waiting)) => {
                _ = ui.weak(if state.live { "Waiting for its turn…" } else { "Press Run for its answer." })
            }
        }
    }

    fn plotted_answer(&mut self, ui: &mut Ui, state: &mut State, side: Side, words: &[Word], scene: &Scene) {
        let Scene { shown, step, asked, selects, .. } = *scene;
        let comparison = &shown.comparison;
        let parting = comparison.first_difference();
        // Past the parting, the baseline's words are not the prefix of any plotted step.
        let plotted = parting.filter(|_| side == Side::Baseline).map_or(shown.words.len(), |parting| parting + 1);
        let selected = match selects {
            Selects::Step => step..plotted.min(step + 1),
            Selects::Word => {
                scene.traced.iter().find(|(own, _)| *own == side).map_or(0..0, |(_, word)| word.tokens.clone())
            }
        };
        let (revealed, spelled) = match side {
            Side::Baseline => (&mut self.revealed[0], &shown.baseline_words),
            Side::Method => (&mut self.revealed[1], &shown.words),
        };
        let answer = comparison.answer(side);
        let tokens = Tokens {
            name: &comparison.label(side),
            vocabulary: &comparison.vocabulary,
            tokens: &answer,
            spelled,
            words,
            asked,
            forced: comparison.forced,
            is_cut: comparison.finished && comparison.vocabulary.without_stop(&answer).len() == answer.len(),
            parting,
            plotted,
            unplotted_hint: (selects == Selects::Step)
                .then_some("The baseline went its own way here, so the passes were not run on these words."),
            reveal: std::mem::replace(revealed, selected.clone()) != selected,
            selected,
        };
        if let Some(step) = tokens.show(ui) {
            state.step = if step < plotted { Some(step) } else { parting };
            state.traced = Some((side, step));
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
    let comparison = &scene.shown.comparison;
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
