//! The sentence on top, and the images that it takes the question to be about.

use super::answer_rows::Row;
use crate::analysis::{Finding, Request, Verdict};
use crate::method::Method;
use crate::report::figures::finding_chart;
use crate::service::Missing;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{named_button, present, warning};
use egui::{Button, RichText, Ui};

const SIZE: f32 = 15.0;
const HELP: &str = "A word has leaked if it becomes at least 2 nats (7 times) less likely when a copy of the asked image \
    stands in every place. Each part of an answer is tested against its own image. This shows what an answer depends on, not whether it is right.";

/// It waits for the plotted answers only, and takes in the others as they come.
fn finding(rows: &[Row]) -> Result<Finding, &Missing> {
    if let Some(why) = rows.iter().filter(|row| row.is_plotted()).filter_map(|row| row.judgement.as_ref().err()).max() {
        return Err(why);
    }
    Ok(Finding::of(rows.iter().filter_map(|row| Some((row.spec().phrase(), row.judgement.clone().ok()?))).collect()))
}

/// Whether the baseline's answer is judged, and not cleared.
pub fn may_need_a_fix(rows: &[Row]) -> bool {
    let own = rows.iter().filter(|row| [Method::Baseline, Method::Alone].contains(&row.spec().method));
    let judged = Vec::from_iter(own.filter_map(|row| Some((String::new(), row.judgement.clone().ok()?))));
    judged.iter().any(|(_, own)| own.rule.is_some()) && Finding::of(judged).verdict != Verdict::NotLeaked
}

pub fn show(ui: &mut Ui, context: &ViewContext, rows: &[Row]) {
    let finding = finding(rows);
    // Room for two lines, so that the answers stay in place when the sentence arrives.
    let size = egui::vec2(ui.available_width(), 40.0);
    let sentence = ui.allocate_ui_with_layout(size, egui::Layout::top_down(egui::Align::LEFT), |ui| {
        ui.set_min_size(size);
        let stand_in = |text: &str| RichText::new(text).size(SIZE).weak();
        match &finding {
            Ok(finding) => _ = present(ui, context, "finding", finding_chart(finding)),
            Err(Missing::Failed(cause)) => warning(ui, format!("Whether a word leaked cannot be told: {cause}")),
            _ if context.runner.is_live => _ = ui.label(stand_in("Testing whether a word leaked…")),
            _ => _ = ui.label(stand_in("Press Run to test whether a word leaked.")),
        }
    });
    if sentence.response.contains_pointer() {
        ui.interact(sentence.response.rect, sentence.response.id.with("help"), egui::Sense::hover())
            .on_hover_text(HELP);
    }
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
    let label = match asked.is_empty() {
        true => RichText::new("Which image did you ask about?").color(ui.visuals().warn_fg_color),
        false => RichText::new("Asked about"),
    };
    ui.label(label).on_hover_text("Words from any other image count as leaked. Click an image to change this.");
    for image in 0..images {
        let is_asked = asked.contains(&image);
        let name = if images > 4 { (image + 1).to_string() } else { format!("image {}", image + 1) };
        let button = ui.add_enabled(is_editable, Button::new(name).selected(is_asked).small());
        ui.ctx().accesskit_node_builder(button.id, |node| node.set_label(format!("Asked about image {}", image + 1)));
        if button.clicked() {
            let toggled: Vec<usize> = (0..images).filter(|&other| asked.contains(&other) != (other == image)).collect();
            let named = Request { asked: None, ..request.clone() }.asked_images();
            context.send(Command::SetAsked((toggled != named).then_some(toggled)));
        }
    }
    let is_overruled = context.editor.inputs.asked.is_some() && is_editable;
    if is_overruled && named_button(ui, "yours; reset", "Take the asked images from the prompt").clicked() {
        context.send(Command::SetAsked(None));
    }
    ui.separator();
}
