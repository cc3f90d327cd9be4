//! One action that tests whether the method's change is more than luck.

use super::widgets::{missing, note, thumbnail, warning};
use crate::analysis::{Controls, Outcome, Request};
use crate::service::RunControls;
use crate::ui::state::State;
use egui::{Grid, Label, RichText, Ui, vec2};

#[derive(Default)]
pub struct ControlsView {
    asked: Option<RunControls>,
}

impl ControlsView {
    /// The controls go on in other tabs too, until the inputs change.
    pub fn keep_running(&self, state: &mut State) {
        if let Some(asked) = self.asked.clone().filter(|asked| asked.request == state.request()) {
            _ = state.need(asked);
        }
    }

    pub fn show(&mut self, ui: &mut Ui, state: &mut State) {
        ui.heading("Is the change robust?");
        note(
            ui,
            "Reruns the selected method with the order swapped and, if it draws noise, three more seeds. Also shows each image alone and targeted decoding. With masks, it tests whether the model can still tell \"first\" from \"second\".",
        );
        if ui.button("Run the controls").clicked() {
            self.asked = Some(RunControls {
                request: state.request(),
                pair: state.probe_request(state.pair, state.settings().lambda),
            });
            state.run();
        }
        let Some(asked) = &self.asked else { return };
        let request = &asked.request;
        let is_current = *request == state.request();
        match state.service.peek(asked.clone()) {
            Ok(controls) => {
                if !is_current {
                    warning(ui, format!("Out of date: made with {}.", request.settings.summary()));
                }
                results(ui, state, request, &controls);
            }
            Err(why) if is_current => missing(ui, state, why, "the controls"),
            _ => {}
        }
    }
}

fn results(ui: &mut Ui, state: &mut State, request: &Request, controls: &Controls) {
    ui.add_space(6.0);
    ui.add(Label::new(RichText::new(controls.sentence()).size(16.0).strong()).wrap());
    if let Some(test) = &controls.ordinals {
        ui.add(Label::new(RichText::new(test.sentence()).size(14.0)).wrap());
    }
    note(
        ui,
        "Beyond an opening such as \"In this image\", answers are compared word for word, so read them: another wording may mean the same.",
    );
    let width = (ui.available_width() - 260.0) / 2.0;
    let answer = |ui: &mut Ui, text: &str| {
        ui.vertical(|ui| {
            ui.set_width(width);
            ui.add(Label::new(text.trim()).wrap());
        });
    };
    let headings = |ui: &mut Ui, names: &[&str]| {
        names.iter().for_each(|&name| _ = ui.weak(name));
        ui.end_row();
    };
    Grid::new("reruns").striped(true).min_col_width(100.0).show(ui, |ui| {
        headings(ui, &["", &controls.settings.baseline().label(), &controls.settings.label(), ""]);
        for (index, rerun) in
            [&controls.original].into_iter().chain(&controls.seeds).chain(&controls.swapped).enumerate()
        {
            ui.label(&rerun.name);
            answer(ui, &rerun.baseline);
            answer(ui, &rerun.answer);
            let ink =
                if rerun.outcome == Outcome::Survived { ui.visuals().text_color() } else { ui.visuals().warn_fg_color };
            ui.colored_label(ink, if index == 0 { String::new() } else { rerun.outcome.to_string() });
            ui.end_row();
        }
    });
    if let Some(swapped) = controls.swapped.as_ref().filter(|swapped| swapped.prompt != request.prompt) {
        note(ui, format!("So that it means the same picture, the swapped run asked: {}", swapped.prompt));
    }
    if controls.swapped.is_some() && !request.message().conversation.placed_images().is_empty() {
        note(
            ui,
            "The images that the prompt places changed places too. If the question depends on their order, another answer is right.",
        );
    }
    ui.add_space(6.0);
    Grid::new("images").striped(true).min_col_width(100.0).show(ui, |ui| {
        headings(ui, &["", "Baseline, with this image alone", "Targeted at this image (a control, not FOCUS)"]);
        for (index, (picture, answers)) in request.pictures.iter().zip(&controls.images).enumerate() {
            thumbnail(ui, state, vec2(66.0, 44.0), picture, index);
            answers.iter().for_each(|text| answer(ui, text));
            ui.end_row();
        }
    });
}
