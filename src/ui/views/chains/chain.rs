//! The chain, step by step, with each step open to change.

use crate::analysis::{Chain, ChainRequest, ChainStep, Request};
use crate::picture::Picture;
use crate::report::CommandLine;
use crate::report::figures::{chain_heading, chain_result, chain_step};
use crate::service::{Demand, Missing};
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{
    dimmed, empty_state, line_field, main_button, named_button, note, present, present_figure, warning,
};
use crate::ui::views::studies::study::tell_changes;
use egui::{DragValue, Ui};

#[derive(Default)]
pub struct ChainView {
    /// `None` follows the number of images.
    max_steps: Option<usize>,
    /// A step's number from 0, and the step as typed so far.
    editing: Option<(usize, ChainStep)>,
}

impl ChainView {
    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext) {
        let inputs = &context.editor.inputs;
        let mut request = ChainRequest::new(inputs.pictures.clone(), &inputs.prompt, context.editor.settings());
        request.system.clone_from(&inputs.system);
        if !inputs.turns.is_empty() {
            warning(ui, "The chain gets the last question only, without the earlier turns.");
        }
        ui.horizontal(|ui| {
            request.max_steps = self.max_steps.unwrap_or(request.max_steps);
            let pressed = ui.add(main_button(ui, "Run the chain")).clicked();
            let label = ui.label("Step limit");
            if ui.add(DragValue::new(&mut request.max_steps).range(1..=100)).labelled_by(label.id).changed() {
                self.max_steps = Some(request.max_steps);
            }
            if pressed {
                self.editing = None;
                context.send(Command::RunChain(request.clone().into()));
            }
        });
        if let Some(asked) = context.runner.chain.clone() {
            return match context.results.ask(asked, Demand::Peek) {
                Err(Missing::Failed(message)) => warning(ui, format!("Cannot compute the chain: {message}")),
                _ => _ = ui.weak("Computing the chain…"),
            };
        }
        let Some((chain, pictures)) = &context.screen.chain else {
            let next_step = "Press “Run the chain”. It splits the prompt into steps, and shows each step only the images that it needs.";
            return empty_state(ui, "Does the answer improve step by step?", next_step);
        };
        let changes = context
            .results
            .changes_since(&chain.model)
            .pictures(pictures, &request.pictures)
            .and(chain.system != request.system, "the system prompt")
            .and(chain.question != request.question, "the prompt")
            .settings(&chain.settings, &request.settings);
        let is_stale = tell_changes(ui, &changes);
        context.sheet().commands.push(CommandLine::chain(chain, pictures));
        dimmed(ui, context, is_stale, |ui| {
            present(ui, context, "prompt", chain_heading(chain));
            for index in 0..chain.steps.len() {
                ui.group(|ui| self.step(ui, context, chain, pictures, index));
            }
            present_figure(ui, context, chain_result(chain));
        });
    }

    fn step(&mut self, ui: &mut Ui, context: &ViewContext, chain: &Chain, pictures: &[Picture], index: usize) {
        present(ui, context, "steps", chain_step(chain, index, pictures));
        if let Some((_, draft)) = self.editing.take_if(|(edited, _)| *edited == index) {
            return self.edit(ui, context, chain, pictures, index, draft);
        }
        let step = &chain.steps[index];
        let number = index + 1;
        ui.horizontal(|ui| {
            if named_button(ui, "Edit", format!("Edit step {number}")).clicked() {
                self.editing = Some((index, step.clone()));
            }
            if named_button(ui, "Open in Compare", format!("Open step {number} in Compare")).clicked() {
                let (pictures, question) = step.alone(pictures);
                let prompt = step.prompt(&question);
                let request = Request { pictures, system: chain.system.clone(), prompt, ..Request::default() };
                context.send(Command::OpenQuestion(request.into()));
            }
        });
    }

    fn edit(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext,
        chain: &Chain,
        pictures: &[Picture],
        index: usize,
        mut draft: ChainStep,
    ) {
        ui.horizontal_wrapped(|ui| {
            for image in 1..=pictures.len() {
                let mut is_shown = draft.images.contains(&image);
                ui.checkbox(&mut is_shown, format!("Show image {image}"));
                draft.images.retain(|&other| other != image);
                draft.images.extend(is_shown.then_some(image));
            }
        });
        line_field(ui, &mut draft.question, "", f32::INFINITY, "Step's question");
        line_field(ui, &mut draft.answer, "", f32::INFINITY, "Step's answer");
        let method = context.editor.settings().spec.phrase();
        let help =
            format!("The model answers anew, unless you change the answer. Several images are decoded with {method}.");
        let row = ui.horizontal(|ui| {
            let buttons = (ui.button("Rerun from here").clicked(), !ui.button("Discard the change").clicked());
            note(ui, help);
            buttons
        });
        let (rerun, keep) = row.inner;
        if rerun {
            let mut request = ChainRequest::new(pictures.to_vec(), &chain.question, context.editor.settings());
            request.system.clone_from(&chain.system);
            request.max_steps = self.max_steps.unwrap_or(request.max_steps).max(index + 1);
            request.given = chain.edited(index, draft.clone());
            // A step that is refused stays open, to be mended.
            let is_sound = request.check().is_ok();
            context.send(Command::RunChain(request.into()));
            if is_sound {
                return;
            }
        }
        self.editing = keep.then_some((index, draft));
    }
}
