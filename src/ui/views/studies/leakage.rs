//! The leakage of one pair, with the fields for its captions.

use crate::analysis::{MeasuredPair, Probe};
use crate::report::CommandLine;
use crate::report::figures::{captions_chart, leakage_chart, leakage_heading, questions_chart};
use crate::service::{Demand, Missing};
use crate::store::View;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{dimmed, field, missing, named_button, note, present, thumbnail, warning};
use crate::ui::state::CaptionOf;
use egui::{ComboBox, TextEdit, Ui, vec2};

const HELP: &str = "Of these images and their captions, whatever your prompt. L: how much does the other image move a description? \
    C: how often are both captions merged?";

#[derive(Default)]
pub struct LeakageView {
    /// The caption being typed: 0, 1, or 2 for the merged one. It counts once its field is left.
    editing: Option<(usize, String)>,
}

/// `stand_in` takes the place of an L that has not been computed.
fn figures(ui: &mut Ui, context: &ViewContext, measured: &MeasuredPair, stand_in: &str) {
    let in_full = context.screen.view == View::Leakage;
    context.sheet().add("leakage", leakage_heading(measured));
    present(ui, context, "leakage", leakage_chart(measured, stand_in));
    let beside = context.screen.comparison().filter(|_| !in_full);
    context.sheet().add("captions", captions_chart(measured, beside));
    context.sheet().commands.push(CommandLine::probe(measured, &measured.settings()));
    if !context.editor.inputs.turns.is_empty() {
        note(ui, "These questions are asked afresh, without the earlier turns.");
    }
    if in_full {
        let percent = 100.0 * measured.probe.letter_mass();
        note(ui, format!("The letters A, B and C held at least {percent:.1}% of the probability."));
        ui.collapsing("Every question", |ui| present(ui, context, "questions", questions_chart(measured)));
    }
}

impl LeakageView {
    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext) {
        let Some(request) = context.editor.probe_request() else {
            ui.weak("Measuring leakage needs two images.");
            return;
        };
        let (current, lacking) = context.results.measure_pair(Demand::Need);
        let is_current = current.is_some();
        // Figures about other pictures would mislead even when they are dimmed.
        let is_of_pair = |last: &&MeasuredPair| last.pictures.iter().all(|own| request.pictures.contains(own));
        let measured = context.screen.measured.as_ref().filter(is_of_pair);
        ui.horizontal_wrapped(|ui| {
            ui.heading("Leakage");
            pair_picker(ui, context);
            match (lacking.clone(), measured) {
                (Some(why @ Missing::Failed(_)), _) | (Some(why), None) => missing(ui, context, why, "L and C"),
                (_, Some(old)) if !is_current => {
                    let changes = context.results.changes_since(&old.model).probe(&old.request(), &request);
                    let next = if context.runner.is_live { "Updating…" } else { "That needs the model: press Run." };
                    warning(ui, format!("{} {next}", changes.sentence().unwrap_or("Out of date.".into())));
                }
                _ => _ = note(ui, HELP),
            }
        });
        if let Some(measured) = measured {
            let is_computing = context.runner.is_live && lacking == Some(Missing::Waiting);
            let stand_in = if is_computing { "computing L…" } else { "not computed" };
            dimmed(ui, context, !is_current, |ui| figures(ui, context, measured, stand_in));
        }
        let digests = request.pictures.each_ref().map(|picture| picture.digest);
        let drafts =
            measured.filter(|own| own.pictures == request.pictures && context.editor.preferences.model.is(&own.model));
        self.captions(ui, context, digests, drafts.map(|own| &*own.probe));
    }

    fn captions(&mut self, ui: &mut Ui, context: &ViewContext, digests: [[u8; 32]; 2], probe: Option<&Probe>) {
        for index in 0..3 {
            let inputs = &context.editor.inputs;
            let (subject, own) = match digests.get(index) {
                Some(digest) => (CaptionOf::Picture(*digest), inputs.captions.get(digest)),
                None => (CaptionOf::Pair(digests), inputs.merged.get(&digests)),
            };
            let automatic = probe.and_then(|probe| match probe.captions.get(index) {
                Some(caption) => caption.drafted.then(|| caption.text.clone()),
                None => probe.own_merged().is_none().then(|| probe.merged.clone()),
            });
            let typed = self.editing.take_if(|(field, _)| *field == index).map(|(_, text)| text);
            let before = own.cloned().or(automatic).unwrap_or_default();
            let mut text = typed.unwrap_or(before.clone());
            ui.horizontal(|ui| {
                let name = match inputs.pair().get(index) {
                    Some(&image) => {
                        thumbnail(ui, context, vec2(56.0, 24.0), &inputs.pictures[image], image);
                        format!("Caption of image {}", image + 1)
                    }
                    None => (ui.add_sized([56.0, 20.0], egui::Label::new("merged")), "Merged caption".into()).1,
                };
                let edit = TextEdit::singleline(&mut text).desired_width((ui.available_width() - 140.0).min(760.0));
                let response = field(ui, edit, &name);
                if response.has_focus() {
                    self.editing = Some((index, text));
                } else if response.lost_focus() && text != before {
                    context.send(Command::SetCaption(subject, Some(text).filter(|text| !text.trim().is_empty())));
                }
                match own {
                    None if before.is_empty() => _ = note(ui, "optional"),
                    None => _ = note(ui, if index < 2 { "drafted by the model" } else { "the two joined" }),
                    Some(_) if named_button(ui, "yours; reset", format!("Reset {name}")).clicked() => {
                        context.send(Command::SetCaption(subject, None))
                    }
                    Some(_) => {}
                }
            });
        }
    }
}

fn pair_picker(ui: &mut Ui, context: &ViewContext) {
    let count = context.editor.inputs.pictures.len();
    let before = context.editor.inputs.pair();
    let mut pair = before;
    for (slot, word) in ["between", "and"].into_iter().enumerate().filter(|_| count > 2) {
        let label = ui.label(word);
        let name = |image: usize| format!("image {}", image + 1);
        let picker = ComboBox::from_id_salt(word).width(70.0).show_index(ui, &mut pair[slot], count, name);
        picker.labelled_by(label.id);
        if pair[0] == pair[1] {
            pair[1 - slot] = before[slot];
        }
    }
    if pair != before {
        context.send(Command::SetPair(pair));
    }
}
