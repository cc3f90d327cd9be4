//! The sentence on top, and the images that it takes the question to be about.

use super::fix;
use super::row::Row;
use crate::analysis::{Finding, Request, Verdict};
use crate::figure::Style;
use crate::glossary::{Term, with_terms};
use crate::method::Method;
use crate::report::figures::finding_chart;
use crate::service::Missing;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{GAP, MARGIN, help, named_button, present, toggles, warning};
use egui::{Align, Layout, RichText, Ui};

const HELP: &str = "A word has leaked if it becomes at least 2 nats (7 times) less likely when a copy of the asked image \
    stands in every place. Each part of an answer is tested against its own image. This shows what an answer depends on, not whether it is right.";

/// It waits for the plotted answers only, and takes in the others as they come.
fn finding(rows: &[Row]) -> Result<Finding, &Missing> {
    if let Some(why) = rows.iter().filter(|row| row.is_plotted()).filter_map(|row| row.judgement.as_ref().err()).max() {
        return Err(why);
    }
    Ok(Finding::of(rows.iter().filter_map(|row| Some((row.phrase.clone(), row.judgement.clone().ok()?))).collect()))
}

/// Whether the baseline's answer is judged, and not cleared.
fn may_need_a_fix(rows: &[Row]) -> bool {
    let own = rows
        .iter()
        .filter(|row| [Method::Baseline, Method::Alone].contains(&row.spec().method) && !row.is_of_other_model());
    let judged = Vec::from_iter(own.filter_map(|row| Some((String::new(), row.judgement.clone().ok()?))));
    judged.iter().any(|(_, own)| own.rule.is_some()) && Finding::of(judged).verdict != Verdict::NotLeaked
}

/// With `offers_fix`, a baseline that is not cleared gets the button.
pub fn show(ui: &mut Ui, context: &ViewContext, rows: &[Row], offers_fix: bool) {
    let finding = finding(rows);
    let has_button = offers_fix && may_need_a_fix(rows);
    // The room of one line, so that the answers stay in place when the sentence arrives.
    let height = Style::LARGE.line_height() + 16.0;
    let width = ui.available_width() - if has_button { fix::BUTTON_WIDTH + GAP } else { 0.0 };
    ui.horizontal_top(|ui| {
        ui.allocate_ui_with_layout(egui::vec2(width, height), Layout::top_down(Align::LEFT), |ui| {
            ui.set_min_size(egui::vec2(width, height));
            let mut stand_in = |text: &str| {
                ui.add_space(GAP);
                ui.horizontal(|ui| {
                    (ui.add_space(MARGIN), ui.label(RichText::new(text).size(Style::LARGE.size).weak()))
                });
            };
            match &finding {
                Err(Missing::Waiting) if context.runner.is_live => stand_in("Testing whether a word leaked…"),
                Err(Missing::Waiting) => stand_in("Press Run to test whether a word leaked."),
                Err(Missing::Failed(cause)) => warning(ui, format!("Whether a word leaked cannot be told: {cause}")),
                Ok(finding) => _ = present(ui, context, "finding", finding_chart(finding)),
            }
        });
        if has_button {
            fix::button(ui, context, height);
        }
    });
    if finding.is_ok_and(|finding| finding.has_shrunk_pages) {
        let button = ui.button("Use native detail");
        if button
            .on_hover_text("Runs the question again with the images at the model's full size. It is slower.")
            .clicked()
        {
            context.send(Command::UseNativeDetail);
        }
    }
}

pub fn asked_picker(ui: &mut Ui, context: &ViewContext, request: &Request, asked: &[usize]) {
    let images = request.pictures.len();
    if images < 2 {
        return;
    }
    let is_editable = context.editor.has_question_of(request);
    if asked.is_empty() {
        warning(ui, "Which image did you ask about?");
    } else {
        ui.label("Asked about");
    }
    let name = |image: usize| if images > 4 { (image + 1).to_string() } else { format!("image {}", image + 1) };
    let options = (0..images).map(|image| (name(image), asked.contains(&image)));
    for (image, toggle) in toggles(ui, options).into_iter().enumerate() {
        ui.ctx().accesskit_node_builder(toggle.id, |node| node.set_label(format!("Asked about image {}", image + 1)));
        if toggle.clicked() && is_editable {
            let toggled: Vec<usize> = (0..images).filter(|&other| asked.contains(&other) != (other == image)).collect();
            let named = Request { asked: None, ..request.clone() }.asked_images();
            context.send(Command::SetAsked((toggled != named).then_some(toggled)));
        }
    }
    let is_overruled = context.editor.inputs.asked.is_some() && is_editable;
    if is_overruled && named_button(ui, "Reset", "Take the asked images from the prompt").clicked() {
        context.send(Command::SetAsked(None));
    }
    help(ui, &with_terms(HELP, &[Term::AskedImages, Term::CopyPass]));
}
