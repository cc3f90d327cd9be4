//! The sentence on top, and the images that it takes the question to be about.

use super::answer_rows::Row;
use crate::analysis::{Comparison, Request};
use crate::report::figures::finding_chart;
use crate::service::Missing;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{named_button, note, present, warning};
use egui::{Button, RichText, Ui};

const SIZE: f32 = 15.0;
const HELP: &str = "A word comes from an image if it loses at least 2 nats of log-probability when the reply cannot attend \
    to that image. Every answer is judged in the baseline pass, with its labels if it had them. This shows dependence, not whether an answer is right.";

pub fn show(ui: &mut Ui, context: &ViewContext, comparison: &Comparison, rows: &[Row], asked: &[usize]) {
    // Room for two lines, so that the answers stay in place when the sentence arrives.
    let size = egui::vec2(ui.available_width(), 40.0);
    let sentence = ui.allocate_ui_with_layout(size, egui::Layout::top_down(egui::Align::LEFT), |ui| {
        ui.set_min_size(size);
        // It waits for the plotted answers only, and takes in the others as they come.
        let lacking = rows.iter().filter(|row| row.is_plotted()).filter_map(|row| row.words.as_ref().err());
        let stand_in = |text: &str| RichText::new(text).size(SIZE).weak();
        match lacking.max() {
            None => {
                let known: Vec<_> =
                    rows.iter().filter_map(|row| Some((&row.settings.spec, row.words.as_deref().ok()?))).collect();
                present(ui, context, "finding", finding_chart(comparison.finding(&known, asked)));
            }
            Some(Missing::Failed(cause)) => warning(ui, format!("Whether a word leaked cannot be told: {cause}")),
            _ if context.runner.is_live => _ = ui.label(stand_in("Finding which image each word comes from…")),
            _ => _ = ui.label(stand_in("Press Run to find which image each word comes from.")),
        }
    });
    if sentence.response.contains_pointer() {
        ui.interact(sentence.response.rect, sentence.response.id.with("help"), egui::Sense::hover())
            .on_hover_text(HELP);
    }
}

pub fn asked_picker(ui: &mut Ui, context: &ViewContext, comparison: &Comparison, asked: &[usize]) {
    let images = comparison.request.pictures.len();
    if images < 2 {
        return;
    }
    let is_editable = context.editor.has_question_of(&comparison.request);
    ui.label("Asked about").on_hover_text("Words from any other image count as leaked. Click an image to change this.");
    for image in 0..images {
        let is_asked = asked.contains(&image);
        let name = if images > 4 { (image + 1).to_string() } else { format!("image {}", image + 1) };
        let button = ui.add_enabled(is_editable, Button::new(name).selected(is_asked).small());
        ui.ctx().accesskit_node_builder(button.id, |node| node.set_label(format!("Asked about image {}", image + 1)));
        if button.clicked() {
            let toggled: Vec<usize> = (0..images).filter(|&other| asked.contains(&other) != (other == image)).collect();
            let named = Request { asked: None, ..comparison.request.clone() }.asked_images();
            context.send(Command::SetAsked((toggled != named).then_some(toggled)));
        }
    }
    if context.editor.inputs.asked.is_some() && is_editable {
        if named_button(ui, "yours; reset", "Take the asked images from the prompt").clicked() {
            context.send(Command::SetAsked(None));
        }
    } else if asked.is_empty() {
        note(ui, "The prompt names none; choose one.");
    }
    ui.separator();
}
