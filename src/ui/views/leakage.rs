//! The leakage of one pair, with the fields for its captions.

use super::drawn::{dimmed, present, thumbnail};
use super::widgets::{field, missing, named, note, warning};
use crate::analysis::{Changes, MeasuredPair, Probe};
use crate::report::Command;
use crate::report::figures::{captions_chart, leakage_chart, leakage_heading, questions_chart};
use crate::service::Missing;
use crate::ui::state::State;
use egui::{ComboBox, Role, TextEdit, Ui, vec2};

const HELP: &str = "Of these images and their captions, whatever your prompt. L: how much does the other image move a description? \
    C: how often are both captions merged?";

#[derive(Default)]
pub struct LeakageView {
    /// The caption being typed: 0, 1, or 2 for the merged one. It counts once its field is left.
    editing: Option<(usize, String)>,
}

/// `stand_in` takes the place of an L that has not been computed.
fn figures(ui: &mut Ui, state: &mut State, measured: &MeasuredPair, stand_in: &str, in_full: bool) {
    state.sheet.add("leakage", leakage_heading(measured));
    present(ui, state, "leakage", leakage_chart(measured, stand_in));
    let beside = state.shown.as_ref().filter(|_| !in_full).map(|shown| &shown.comparison);
    state.sheet.add("captions", captions_chart(measured, beside));
    state.sheet.commands.push(Command::probe(measured, &measured.settings()));
    if !state.inputs.turns.is_empty() {
        note(ui, "These questions are asked afresh, without the earlier turns.");
    }
    if in_full {
        note(
            ui,
            format!(
                "The letters A, B and C held at least {:.1}% of the probability.",
                100.0 * measured.probe.letter_mass()
            ),
        );
        ui.collapsing("Every question", |ui| present(ui, state, "questions", questions_chart(measured)));
    }
}

impl LeakageView {
    pub fn show(&mut self, ui: &mut Ui, state: &mut State, in_full: bool) {
        let Some(request) = state.probe_request(state.pair) else {
            state.measured = None;
            ui.weak("Measuring leakage needs two images.");
            return;
        };
        let lacking = state.measure_pair(true);
        let is_current = state.probe_if(false).is_ok();
        // Figures about other pictures would mislead even when they are dimmed.
        state.measured.take_if(|old| !old.pictures.iter().all(|picture| request.pictures.contains(picture)));
        let measured = state.measured.clone();
        ui.horizontal_wrapped(|ui| {
            ui.heading("Leakage");
            pair_picker(ui, state);
            match (lacking.clone(), &measured) {
                (Some(why @ Missing::Failed(_)), _) | (Some(why), None) => missing(ui, state, why, "L and C"),
                (_, Some(old)) if !is_current => {
                    let changes =
                        Changes::of_model(&old.model, &state.preferences.model).probe(&old.request(), &request);
                    let next = if state.live { "Updating…" } else { "That needs the model: press Run." };
                    warning(ui, format!("{} {next}", changes.sentence().unwrap_or("Out of date.".into())));
                }
                _ => _ = note(ui, HELP),
            }
        });
        if let Some(measured) = &measured {
            let stand_in =
                if state.live && lacking == Some(Missing::Waiting) { "computing L…" } else { "not computed" };
            dimmed(ui, state, !is_current, |ui, state| figures(ui, state, measured, stand_in, in_full));
        }
        let digests = request.pictures.each_ref().map(|picture| picture.digest);
        let drafts = measured.filter(|own| own.pictures == request.pictures && state.preferences.model.is(&own.model));
        self.captions(ui, state, digests, drafts.as_ref().map(|own| &*own.probe));
    }

    fn captions(&mut self, ui: &mut Ui, state: &mut State, digests: [[u8; 32]; 2], probe: Option<&Probe>) {
        for index in 0..3 {
            let own =
                if index < 2 { state.inputs.captions.get(&digests[index]) } else { state.inputs.merged.get(&digests) }
                    .cloned();
            let automatic = probe.and_then(|probe| match probe.captions.get(index) {
                Some(caption) => caption.drafted.then(|| caption.text.clone()),
                None => probe.own_merged().is_none().then(|| probe.merged.clone()),
            });
            let typed = self.editing.take_if(|(field, _)| *field == index).map(|(_, text)| text);
            let before = own.clone().or(automatic).unwrap_or_default();
            let mut text = typed.unwrap_or(before.clone());
            let mut change = None;
            ui.horizontal(|ui| {
                let name = match state.pair.get(index) {
                    Some(&image) => {
                        thumbnail(ui, state, vec2(56.0, 24.0), &state.inputs.pictures[image].clone(), image);
                        format!("Caption of image {}", image + 1)
                    }
                    None => (ui.add_sized([56.0, 20.0], egui::Label::new("merged")), "Merged caption".into()).1,
                };
                let edit = TextEdit::singleline(&mut text).desired_width((ui.available_width() - 140.0).min(760.0));
                let response = field(ui, edit, &name);
                if response.has_focus() {
                    self.editing = Some((index, text));
                } else if response.lost_focus() && text != before {
                    change = Some(Some(text).filter(|text| !text.trim().is_empty()));
                }
                match own {
                    None if before.is_empty() => _ = note(ui, "optional"),
                    None => _ = note(ui, if index < 2 { "drafted by the model" } else { "the two joined" }),
                    Some(_)
                        if named(ui.small_button("yours; reset"), Role::Button, format!("Reset {name}")).clicked() =>
                    {
                        change = Some(None)
                    }
                    Some(_) => {}
                }
            });
            match (change, digests.get(index)) {
                (None, _) => continue,
                (Some(Some(text)), Some(digest)) => state.inputs.captions.insert(*digest, text),
                (Some(Some(text)), None) => state.inputs.merged.insert(digests, text),
                (Some(None), Some(digest)) => state.inputs.captions.remove(digest),
                (Some(None), None) => state.inputs.merged.remove(&digests),
            };
            state.resume();
        }
    }
}

fn pair_picker(ui: &mut Ui, state: &mut State) {
    let count = state.inputs.pictures.len();
    let before = state.pair;
    for (slot, word) in ["between", "and"].into_iter().enumerate().filter(|_| count > 2) {
        let label = ui.label(word);
        let name = |image: usize| format!("image {}", image + 1);
        let picker = ComboBox::from_id_salt(word).width(70.0).show_index(ui, &mut state.pair[slot], count, name);
        picker.labelled_by(label.id);
        if state.pair[0] == state.pair[1] {
            state.pair[1 - slot] = before[slot];
        }
    }
    if state.pair != before {
        state.resume();
    }
}
