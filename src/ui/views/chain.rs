//! The chain, step by step, with each step open to change.

use super::widgets::{field, named, note, thumbnail, warning};
use crate::analysis::{Chain, ChainRequest, ChainStep, Settings};
use crate::method::Method;
use crate::picture::Picture;
use crate::service::Missing;
use crate::ui::state::State;
use egui::{DragValue, Label, RichText, Role, TextEdit, Ui, vec2};

#[derive(Default)]
pub struct ChainView {
    /// `None` follows the number of images.
    max_steps: Option<usize>,
    /// A step's number from 0, and the step as typed so far.
    editing: Option<(usize, ChainStep)>,
}

impl ChainView {
    /// Returns whether a step was opened in Compare.
    pub fn show(&mut self, ui: &mut Ui, state: &mut State) -> bool {
        let mut request = ChainRequest::new(state.inputs.pictures.clone(), &state.inputs.prompt, state.settings());
        request.system.clone_from(&state.inputs.system);
        note(ui, "Splits the prompt into steps, and shows each step only the images that it needs.");
        if !state.inputs.turns.is_empty() {
            warning(ui, "The chain gets the last question only, without the earlier turns.");
        }
        ui.horizontal(|ui| {
            request.max_steps = self.max_steps.unwrap_or(request.max_steps);
            let pressed = ui.button("Run the chain").clicked();
            let label = ui.label("Step limit");
            if ui.add(DragValue::new(&mut request.max_steps).range(1..=100)).labelled_by(label.id).changed() {
                self.max_steps = Some(request.max_steps);
            }
            if pressed {
                self.editing = None;
                state.ask_for_chain(request.clone());
            }
        });
        let Some((chain, pictures)) = state.chain() else {
            match state.chain.clone().map(|asked| state.service.peek(asked)) {
                Some(Err(Missing::Failed(message))) => warning(ui, format!("Cannot compute the chain: {message}")),
                Some(_) => _ = ui.weak("Computing the chain…"),
                None => {}
            }
            return false;
        };
        let is_current = pictures == request.pictures
            && chain.system == request.system
            && chain.question == request.question
            && chain.settings == request.settings;
        if !is_current {
            warning(ui, format!("Made from other inputs or settings: {}", chain.settings.summary()));
        }
        ui.add(Label::new(RichText::new(&chain.question).size(15.0)).wrap());
        chain.notes().into_iter().for_each(|text| warning(ui, text));
        let mut opened = false;
        for index in 0..chain.steps.len() {
            ui.group(|ui| {
                ui.set_width(ui.available_width());
                match self.editing.take_if(|(edited, _)| *edited == index) {
                    Some((_, draft)) => self.edit(ui, state, &chain, &pictures, index, draft),
                    None => opened |= self.step(ui, state, &chain, &pictures, index),
                }
            });
        }
        ui.add(Label::new(RichText::new(format!("Final answer: {}", chain.answer)).size(17.0).strong()).wrap());
        note(ui, format!("{}; {} passes.", chain.model, chain.cost.passes));
        opened
    }

    fn step(&mut self, ui: &mut Ui, state: &mut State, chain: &Chain, pictures: &[Picture], index: usize) -> bool {
        let step = &chain.steps[index];
        let number = index + 1;
        let mut opened = false;
        ui.horizontal_top(|ui| {
            ui.strong(format!("Step {number}"));
            let columns = step.images.len().min(3) as f32;
            ui.allocate_ui(vec2(columns * 96.0, 0.0), |ui| {
                ui.horizontal_wrapped(|ui| {
                    step.images
                        .iter()
                        .for_each(|&image| _ = thumbnail(ui, state, vec2(86.0, 58.0), &pictures[image - 1], image - 1))
                });
            });
            ui.vertical(|ui| {
                ui.add(Label::new(&step.question).wrap());
                ui.add(Label::new(RichText::new(&step.answer).size(15.0).strong()).wrap());
                ui.horizontal_wrapped(|ui| {
                    if named(ui.small_button("Edit"), Role::Button, format!("Edit step {number}")).clicked() {
                        self.editing = Some((index, step.clone()));
                    }
                    opened = named(
                        ui.small_button("Open in Compare"),
                        Role::Button,
                        format!("Open step {number} in Compare"),
                    )
                    .clicked();
                    note(ui, remarks(step));
                });
            });
        });
        if opened {
            let (pictures, question) = step.alone(pictures);
            state.open_question(pictures, chain.system.clone(), step.prompt(&question), String::new());
        }
        opened
    }

    fn edit(
        &mut self,
        ui: &mut Ui,
        state: &mut State,
        chain: &Chain,
        pictures: &[Picture],
        index: usize,
        mut draft: ChainStep,
    ) {
        ui.horizontal_wrapped(|ui| {
            ui.strong(format!("Step {}", index + 1));
            for image in 1..=pictures.len() {
                let mut is_shown = draft.images.contains(&image);
                ui.checkbox(&mut is_shown, format!("Show image {image}"));
                draft.images.retain(|&other| other != image);
                draft.images.extend(is_shown.then_some(image));
            }
        });
        field(ui, TextEdit::singleline(&mut draft.question).desired_width(f32::INFINITY), "Step's question");
        field(ui, TextEdit::singleline(&mut draft.answer).desired_width(f32::INFINITY), "Step's answer");
        let (rerun, keep) = ui
            .horizontal(|ui| {
                let buttons = (ui.button("Rerun from here").clicked(), !ui.button("Discard the change").clicked());
                note(
                    ui,
                    format!(
                        "The model answers anew, unless you change the answer. Several images are decoded with {}.",
                        state.settings().phrase()
                    ),
                );
                buttons
            })
            .inner;
        if rerun {
            let mut request = ChainRequest::new(pictures.to_vec(), &chain.question, state.settings());
            request.system.clone_from(&chain.system);
            request.max_steps = self.max_steps.unwrap_or(request.max_steps).max(index + 1);
            request.given = chain.edited(index, draft.clone());
            if state.ask_for_chain(request) {
                return;
            }
        }
        self.editing = keep.then_some((index, draft));
    }
}

fn remarks(step: &ChainStep) -> String {
    let remarks = [
        step.yes_odds.map(|odds| format!("Yes has {:.0}% against No.", 100.0 / (1.0 + (-odds).exp()))),
        ((step.method != Method::BASELINE || step.labels) && !step.answer_edited).then(|| {
            format!(
                "Decoded with {}.",
                Settings { method: step.method, labels: step.labels, ..Settings::default() }.phrase()
            )
        }),
        step.edited.then(|| "You changed this step.".into()),
        step.answer_edited.then(|| "You wrote this answer.".into()),
        Some(if step.stop { "Stop." } else { "Go on." }.into()),
    ];
    remarks.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
