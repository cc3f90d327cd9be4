//! Progress with Cancel, and messages.

use crate::service::{Query, Running};
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{GAP, RADIUS, colour, icon_button, palette, shortcut, warning};
use egui::{Frame, Label, ProgressBar, ScrollArea, Ui};

fn running_work(ui: &mut Ui, context: &ViewContext, stage: &str, fraction: f32) {
    if ui.button("Cancel").on_hover_text("Esc").clicked() {
        context.send(Command::Stop);
    }
    ui.add(ProgressBar::new(fraction).desired_width(160.0).desired_height(GAP).fill(ui.visuals().text_color()));
    ui.add(Label::new(stage).truncate());
}

pub fn show(ui: &mut Ui, context: &ViewContext) {
    ui.horizontal(|ui| {
        if let Some(server) = &context.runner.server {
            return match server.progress() {
                Some(progress) => running_work(ui, context, &progress.stage, progress.fraction),
                None => {
                    _ = ui.weak(format!(
                        "Press Run ({}) to send the images to {}.",
                        shortcut(ui, "Enter"),
                        server.spec.address
                    ))
                }
            };
        }
        // A light query is worth showing only while it waits for a link.
        let is_connecting = context.runner.service.is_connecting();
        let is_heavy = |running: &&Running| is_connecting || running.order.job.query().is_none_or(Query::needs_weights);
        let Some(running) = context.runner.service.running().filter(is_heavy) else {
            ui.weak(match () {
                () if context.is_disk_busy && context.screen.shown.is_none() => "Reading files…".into(),
                () if context.runner.is_live => "Ready. The results follow the sliders.".into(),
                () => format!("Press Run ({}) to compute.", shortcut(ui, "Enter")),
            });
            return;
        };
        if context.runner.service.is_ahead() {
            let what =
                context.runner.service.running_lambda().map_or("sources".into(), |lambda| format!("λ {lambda:.2}"));
            ui.weak(match &running.progress {
                _ if context.runner.is_live => format!("Ready. Computing {what} ahead of time."),
                Some(progress) => format!("Press Run at any time. Meanwhile: {}.", progress.stage),
                None => "Press Run at any time.".into(),
            });
            return context.edit_preferences(|own| own.precompute &= !ui.button("Stop computing ahead").clicked());
        }
        let (stage, fraction) =
            running.progress.as_ref().map_or(("Starting", 0.0), |progress| (&progress.stage, progress.fraction));
        running_work(ui, context, stage, fraction);
        if let Some(progress) = context.runner.study.as_ref().and_then(|study| study.progress.as_ref()) {
            ui.separator();
            ui.label(progress);
        }
    });
}

pub fn notices(ui: &mut Ui, context: &ViewContext) {
    ScrollArea::vertical().id_salt("notices").max_height(130.0).min_scrolled_height(130.0).show(ui, |ui| {
        for (index, notice) in context.notices.0.iter().enumerate() {
            let row = |ui: &mut Ui| {
                if icon_button(ui, "×", "Dismiss", true).clicked() {
                    context.send(Command::Dismiss(index));
                }
                ui.vertical(|ui| match notice.problem {
                    Some(_) => warning(ui, &notice.text),
                    None => _ = ui.add(Label::new(&notice.text).wrap()),
                });
            };
            let palette = palette(ui);
            let outline = colour(if notice.problem.is_some() { palette.strong } else { palette.edge });
            let frame = Frame::new().fill(colour(palette.paper)).stroke((1.0, outline)).corner_radius(RADIUS);
            frame.inner_margin(GAP).show(ui, |ui| ui.horizontal_top(row));
        }
    });
}
