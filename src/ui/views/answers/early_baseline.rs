//! The baseline's answer, while the method still waits for its images.

use crate::analysis::{Comparison, Side};
use crate::figure::Paragraph;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{draw, note, warning};
use egui::{Grid, Ui};

pub fn show(ui: &mut Ui, context: &ViewContext, early: &Comparison) {
    ui.add_space(20.0);
    Grid::new("early baseline").num_columns(2).spacing([18.0, 8.0]).show(ui, |ui| {
        ui.strong(early.label(Side::Baseline));
        ui.vertical(|ui| draw(ui, context, &Paragraph::plain(early.baseline_text().trim())));
        ui.end_row();
        if early.sides().len() > 1 {
            ui.strong(early.label(Side::Method));
            ui.weak("Waiting for the masked images…");
            ui.end_row();
        }
    });
    note(ui, early.model.to_string());
    ui.add_space(20.0);
    if context.screen.shown_step().is_some() {
        warning(ui, "Out of date: what follows belongs to the last result. Updating…");
    }
    ui.separator();
}
