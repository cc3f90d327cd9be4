//! The leakage score C in one line, which stays in sight under Compare.

use crate::report::CommandLine;
use crate::report::figures::{captions_chart, score_line};
use crate::service::{Demand, Missing};
use crate::store::View;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{GAP, dimmed, missing, present};
use egui::{Align, Layout, Ui};

#[derive(Default)]
pub struct ScoreLine {
    /// What it took in the last frame, which the view above leaves free.
    pub height: f32,
}

impl ScoreLine {
    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext) {
        let line = ui.scope(|ui| {
            ui.add(egui::Separator::default().spacing(0.0));
            ui.horizontal_top(|ui| {
                ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
                    let details =
                        ui.button("Details →").on_hover_text("The other scores, and the captions that they rest on.");
                    if details.clicked() {
                        context.send(Command::Show(View::Leakage));
                    }
                    ui.vertical(|ui| score(ui, context));
                })
            });
        });
        let height = line.response.rect.height() + GAP;
        if std::mem::replace(&mut self.height, height) != height {
            ui.ctx().request_repaint();
        }
    }
}

fn score(ui: &mut Ui, context: &ViewContext) {
    let Some(request) = context.editor.probe_request() else {
        return drop(ui.weak("The leakage score C needs two images."));
    };
    let (current, lacking) = context.results.measure_pair(Demand::Need, Demand::Peek);
    let measured = context.results.last_measured(&request);
    let measured = match (measured, lacking.filter(|_| current.is_none())) {
        (_, Some(why @ Missing::Failed(_))) => return missing(ui, context, why, "the leakage score C"),
        (None, _) => return missing(ui, context, Missing::Waiting, "the leakage score C"),
        (Some(measured), _) => measured,
    };
    let line = score_line(measured, context.editor.inputs.pictures.len());
    dimmed(ui, context, current.is_none(), |ui| present(ui, context, "leakage", line));
    context.sheet().add("captions", captions_chart(measured, context.screen.comparison()));
    context.sheet().commands.push(CommandLine::probe(measured, &measured.settings()));
}
