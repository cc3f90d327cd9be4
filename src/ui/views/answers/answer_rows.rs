//! A row for each answer: its method, its tinted words, its verdict, and what can be done with it.

use super::parts;
use super::row::{Content, Row, Scene};
use crate::analysis::{Side, image_list};
use crate::figure::{Badge, Target};
use crate::method::Method;
use crate::report::figures::Answer;
use crate::service::Missing;
use crate::store::Selection;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{CONTROL_HEIGHT, GAP, draw, icon_button, named, text_width, warning, with_hint};
use egui::{Align, Button, Label, Layout, RichText, Role, ScrollArea, Ui, vec2};
use std::ops::Range;

/// Five lines. A longer answer scrolls.
const ANSWER_HEIGHT: f32 = 110.0;
/// A name may take this share of a row.
const NAME_SHARE: f32 = 0.24;
const END_WIDTH: f32 = Badge::WIDTH + GAP + CONTROL_HEIGHT;

#[derive(Default)]
pub struct AnswerRows {
    /// For each plotted answer, the selected tokens that were last scrolled into view.
    revealed: [Range<usize>; 2],
}

fn cell(ui: &mut Ui, width: f32, layout: Layout, content: impl FnOnce(&mut Ui)) {
    ui.allocate_ui_with_layout(vec2(width, CONTROL_HEIGHT), layout, |ui| {
        ui.set_width(width);
        content(ui);
    });
}

impl AnswerRows {
    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext, rows: &[Row], scene: &Scene) {
        let widest = rows.iter().map(|row| text_width(ui, &row.label)).fold(60.0, f32::max);
        let name_width = (widest + 3.0 * GAP).min(NAME_SHARE * ui.available_width());
        let text_width = ui.available_width() - name_width - END_WIDTH - 2.0 * GAP;
        let (across, down) = (Layout::left_to_right(Align::Center), Layout::top_down(Align::LEFT));
        for row in rows {
            let answer = row.answer(scene);
            ui.horizontal_top(|ui| {
                cell(ui, name_width, across, |ui| name(ui, context, row, scene));
                cell(ui, text_width, down, |ui| self.body(ui, context, row, answer.as_ref(), scene));
                cell(ui, CONTROL_HEIGHT, across, |ui| {
                    if scene.compares {
                        remove_button(ui, context, row);
                    }
                });
                cell(ui, Badge::WIDTH, down, |ui| badge(ui, context, row, answer.as_ref()));
            });
        }
    }

    fn body(&mut self, ui: &mut Ui, context: &ViewContext, row: &Row, answer: Option<&Answer>, scene: &Scene) {
        let Some(answer) = answer else {
            return match &row.judgement {
                Err(Missing::Failed(cause)) => warning(ui, format!("{} failed: {cause}", row.label)),
                _ if context.runner.is_live => _ = ui.weak("Waiting for its turn…"),
                _ => _ = ui.weak("Press Run for its answer."),
            };
        };
        let area =
            ScrollArea::vertical().id_salt(&row.label).max_height(ANSWER_HEIGHT).min_scrolled_height(ANSWER_HEIGHT);
        area.auto_shrink([false, true]).show(ui, |ui| self.words(ui, context, row, answer));
        if let Ok(judgement) = &row.judgement {
            parts::show(ui, context, row, judgement);
        }
        if answer.is_cut && context.editor.has_question_of(&scene.comparison.request) {
            continue_button(ui, context, &row.label);
        }
    }

    fn words(&mut self, ui: &mut Ui, context: &ViewContext, row: &Row, answer: &Answer) {
        let drawn = draw(ui, context, &answer.clickable_text());
        if let Content::Plotted(side) = row.content {
            let revealed = &mut self.revealed[usize::from(side == Side::Method)];
            if std::mem::replace(revealed, answer.selected.clone()) != answer.selected && !answer.selected.is_empty() {
                let first = drawn.targets.iter().find(|(target, _)| *target == Target::Token(answer.selected.start));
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
            Content::OtherModel(..) => return,
        };
        context.send(Command::Select(Selection { step: Some(step), side, traced, ..context.screen.selection }));
    }
}

/// For an answer that was cut. `label` names it.
pub fn continue_button(ui: &mut Ui, context: &ViewContext, label: &str) {
    let length = context.editor.preferences.settings.twice_as_long().options.max_tokens;
    let button = named(ui.button("Continue"), Role::Button, format!("Continue the answer: {label}"));
    if button.on_hover_text(format!("Lets every answer run to {length} tokens.")).clicked() {
        context.send(Command::Continue);
    }
}

fn description(row: &Row) -> String {
    if let Content::OtherModel(model, _) = &row.content {
        return format!("The plain answer of {}, judged by its own copy passes.", model.label());
    }
    let cost = row.request.answer_cost().map_or(String::new(), |cost| format!("\nIt takes {cost}."));
    let alone = row.request.alone_questions().into_iter().filter(|_| row.spec().method == Method::Alone);
    let sent =
        String::from_iter(alone.map(|(images, question)| format!("\nSent {} with: {question}", image_list(&images))));
    format!("{}\n{}{cost}{sent}", row.request.settings.summary(), row.spec().credit())
}

fn name(ui: &mut Ui, context: &ViewContext, row: &Row, scene: &Scene) {
    let text = RichText::new(&row.label).strong();
    let response = if scene.compares && !row.is_of_other_model() {
        let is_selected = row.spec().identity() == context.editor.spec().identity();
        let button = ui.add(Button::selectable(is_selected, text).truncate());
        if button.clicked() {
            row.select(context);
        }
        named(button, Role::Button, format!("Show the passes of {}", row.label))
    } else {
        ui.add_space(ui.spacing().button_padding.x);
        ui.add(Label::new(text).truncate())
    };
    if response.hovered() {
        with_hint(response, &description(row));
    }
}

fn badge(ui: &mut Ui, context: &ViewContext, row: &Row, answer: Option<&Answer>) {
    match (answer.and_then(Answer::badge), &row.judgement) {
        (Some(badge), _) => _ = draw(ui, context, &badge),
        (None, _) if answer.is_none() => {}
        (None, Err(Missing::Waiting)) if context.runner.is_live => _ = ui.weak("testing…"),
        (None, _) => _ = ui.weak("untested"),
    }
}

fn remove_button(ui: &mut Ui, context: &ViewContext, row: &Row) {
    let spec = row.spec();
    // The plain baseline, FOCUS and the image alone always have a row.
    let is_permanent = !spec.labels && [Method::Baseline, Method::Focus, Method::Alone].contains(&spec.method);
    let is_added = !is_permanent && context.editor.methods().iter().any(|own| own.identity() == spec.identity());
    let removal = match row.content {
        Content::OtherModel(..) => Command::SetOtherModel(None),
        _ if is_added => Command::RemoveMethod(spec.clone()),
        _ => return,
    };
    if icon_button(ui, "×", &format!("Remove {}", row.label), true).clicked() {
        context.send(removal);
    }
}
