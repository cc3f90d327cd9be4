//! A row for each answer: its method, its tinted words, its L and its cost.

use super::parts;
use crate::analysis::{Comparison, Judgement, MethodAnswer, Request, Side, Word, image_list};
use crate::figure::Target;
use crate::method::{Method, MethodSpec, share_text};
use crate::report::figures::{Answer, L_HELP};
use crate::service::{Arrived, Demand, Missing};
use crate::store::Selection;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{draw, named, named_button, note, text_width, warning};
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
    /// The question, with this row's settings.
    pub request: Request,
    content: Content,
    pub judgement: Result<Judgement, Missing>,
}

impl Row {
    /// The comparison's own two answers and the image alone, and `with_others` those of the other methods.
    pub fn all(context: &ViewContext, comparison: &Comparison, with_others: bool) -> Vec<Self> {
        let results = context.results;
        let mut rows = Vec::new();
        for &side in comparison.sides() {
            let request = results.request_under(comparison, comparison.settings_of(side));
            rows.push(Self {
                request,
                content: Content::Plotted(side),
                judgement: results.judgement(comparison, side),
            });
        }
        let others = context.editor.other_methods(comparison).into_iter();
        for settings in others.filter(|settings| with_others || settings.spec.method == Method::Alone) {
            let answer = results.other_answer(comparison, &settings);
            let request = results.request_under(comparison, settings);
            let judgement =
                answer.clone().and_then(|own| results.judgement_of(comparison, &request, own.trace.clone()));
            rows.push(Self { request, content: Content::Other(answer), judgement });
        }
        rows.sort_by_key(|row| row.spec().identity());
        rows
    }

    pub fn spec(&self) -> &MethodSpec {
        &self.request.settings.spec
    }

    pub fn is_plotted(&self) -> bool {
        matches!(self.content, Content::Plotted(_))
    }

    /// `None` until it has been computed.
    pub fn answer<'a>(&'a self, scene: &Scene<'a>) -> Option<Answer<'a>> {
        let comparison = scene.comparison;
        let answer = match &self.content {
            &Content::Plotted(side) => {
                let mut answer = Answer::plotted(&self.request, comparison, side);
                answer.selected = match &scene.marked {
                    &Marked::Step(selected, step) => comparison.marked_in(side, selected, step),
                    Marked::Word(traced) => {
                        traced.iter().find(|(own, _)| *own == side).map_or(0..0, |(_, word)| word.tokens.clone())
                    }
                };
                answer
            }
            Content::Other(other) => {
                let mut answer = Answer::other(&self.request, other.as_ref().ok()?, comparison.forced);
                answer.hint = Some("Click to see this method's passes.");
                answer
            }
        };
        Some(answer.judged(self.judgement.as_ref().ok()))
    }

    fn is_plain_baseline(&self) -> bool {
        self.spec().method == Method::Baseline && !self.spec().labels
    }

    /// The plain baseline's pass is among FOCUS's.
    fn select(&self, context: &ViewContext) {
        match (self.is_plain_baseline(), context.editor.settings().spec.labels) {
            (true, true) => context.send(Command::SelectMethod(context.editor.plain_focus())),
            (true, false) => {}
            (false, _) => context.send(Command::SelectMethod(self.spec().clone())),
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
    Step(Side, usize),
    Word(Option<(Side, Word)>),
}

/// What the rows of one frame have in common.
pub struct Scene<'a> {
    pub comparison: &'a Comparison,
    pub marked: Marked,
    /// Each row has its L and its cost, and can be selected or removed.
    pub compares: bool,
}

impl AnswerRows {
    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext, rows: &[Row], scene: &Scene) {
        let name_width = rows.iter().map(|row| text_width(ui, &row.request.answer_label())).fold(60.0, f32::max) + 18.0;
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
                cell(ui, name_width, Layout::left_to_right(Align::Center), &mut |ui| name(ui, context, row, scene));
                cell(ui, text_width, Layout::top_down(Align::LEFT), &mut |ui| {
                    let area = ScrollArea::vertical()
                        .id_salt(row.request.answer_label())
                        .max_height(ANSWER_HEIGHT)
                        .min_scrolled_height(ANSWER_HEIGHT);
                    area.auto_shrink([false, true]).show(ui, |ui| self.answer(ui, context, row, scene));
                    if let Ok(judgement) = &row.judgement {
                        parts::show(ui, context, &row.request, judgement);
                    }
                });
                if scene.compares {
                    cell(ui, figures_width, Layout::left_to_right(Align::Center), &mut |ui| {
                        figures(ui, context, row, scene)
                    });
                }
            });
        }
    }

    fn answer(&mut self, ui: &mut Ui, context: &ViewContext, row: &Row, scene: &Scene) {
        let Some(answer) = row.answer(scene) else {
            return match &row.judgement {
                Err(Missing::Failed(cause)) => warning(ui, format!("{} failed: {cause}", row.request.answer_label())),
                _ => {
                    _ = ui.weak(if context.runner.is_live {
                        "Waiting for its turn…"
                    } else {
                        "Press Run for its answer."
                    })
                }
            };
        };
        let drawn = draw(ui, context, &answer.clickable_text());
        if let Content::Plotted(side) = row.content {
            let revealed = &mut self.revealed[usize::from(side == Side::Method)];
            if std::mem::replace(revealed, answer.selected.clone()) != answer.selected && !answer.selected.is_empty() {
                let first = drawn.0.iter().find(|(target, _)| *target == Target::Token(answer.selected.start));
                if let Some((_, token)) = first {
                    token.scroll_to_me(None);
                }
            }
        }
        let Some(Target::Token(step)) = drawn.clicked() else { return };
        let (side, traced) = match row.content {
            Content::Plotted(side) => (side, Some((side, step))),
            Content::Other(_) => {
                row.select(context);
                (if row.is_plain_baseline() { Side::Baseline } else { Side::Method }, None)
            }
        };
        context.send(Command::Select(Selection { step: Some(step), side, traced, ..context.screen.selection }));
    }
}

fn name(ui: &mut Ui, context: &ViewContext, row: &Row, scene: &Scene) {
    let label = row.request.answer_label();
    let help = |ui: &mut Ui| {
        ui.label(format!("{}\n{}", row.request.settings.summary(), row.spec().credit()));
        if row.spec().method == Method::Alone {
            for (images, question) in row.request.alone_questions() {
                ui.label(format!("Sent {} with: {question}", image_list(&images)));
            }
        }
    };
    if !scene.compares {
        ui.strong(label).on_hover_ui(help);
        return;
    }
    let is_selected = row.spec().identity() == context.editor.spec().identity();
    let button = ui.add(Button::selectable(is_selected, RichText::new(&label).strong()));
    if named(button, Role::Button, format!("Show the passes of {label}")).on_hover_ui(help).clicked() {
        row.select(context);
    }
}

fn figures(ui: &mut Ui, context: &ViewContext, row: &Row, scene: &Scene) {
    let comparison = scene.comparison;
    let label = row.request.answer_label();
    ui.spacing_mut().item_spacing.x = 5.0;
    let (share, help) = match context.results.leak_of(comparison, &row.request.settings, Demand::Peek) {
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
    let cost = row.request.answer_cost().map_or(String::new(), |cost| cost.to_string());
    named(note(ui, &cost), Role::Label, format!("{label} costs {cost}")).on_hover_text(COST_HELP);
    let spec = row.spec();
    // The plain baseline, FOCUS and the image alone always have a row.
    let is_permanent = !spec.labels && [Method::Baseline, Method::Focus, Method::Alone].contains(&spec.method);
    if !is_permanent && context.editor.methods().iter().any(|own| own.identity() == spec.identity()) {
        let remove = named_button(ui, "×", format!("Remove {label}"));
        if remove.on_hover_text("Remove this answer.").clicked() {
            context.send(Command::RemoveMethod(spec.clone()));
        }
    }
}
