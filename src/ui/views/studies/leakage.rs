//! The leakage of one pair, with the fields for its captions.

use crate::analysis::{Comparison, MeasuredPair, Probe, Settings};
use crate::glossary::{Term, with_terms};
use crate::report::CommandLine;
use crate::report::figures::{captions_chart, leakage_chart, leakage_heading, methods_chart, questions_chart};
use crate::service::{Demand, Missing};
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{dimmed, empty_state, field, help, missing, named_button, note, present, thumbnail, warning};
use crate::ui::state::CaptionOf;
use egui::{ComboBox, TextEdit, Ui, vec2};

const HELP: &str = "These scores are of the two images and their captions, whatever your prompt. So a method can clear your \
    answer and still have a worse L. They are only as good as the captions, which you can edit.";
const FIXED_ORDER_HELP: &str =
    "As the paper's authors do. By default the leakage questions rotate their options through the letters.";

#[derive(Default)]
pub struct LeakageView {
    /// The caption being typed: 0, 1, or 2 for the merged one. It counts once its field is left.
    editing: Option<(usize, String)>,
}

/// `stand_in` takes the place of an L that has not been computed.
fn figures(ui: &mut Ui, context: &ViewContext, measured: &MeasuredPair, stand_in: &str) {
    context.sheet().add("leakage", leakage_heading(measured));
    present(ui, context, "leakage", leakage_chart(measured, stand_in));
    context.sheet().add("captions", captions_chart(measured, None));
    context.sheet().commands.push(CommandLine::probe(measured, &measured.settings()));
    if !context.editor.inputs.turns.is_empty() {
        note(ui, "These questions are asked afresh, without the earlier turns.");
    }
}

fn questions(ui: &mut Ui, context: &ViewContext, measured: &MeasuredPair) {
    ui.collapsing("Every question", |ui| {
        let percent = 100.0 * measured.probe.letter_mass();
        note(ui, format!("The letters A, B and C held at least {percent:.1}% of the probability."));
        present(ui, context, "questions", questions_chart(measured))
    });
}

/// L under each method that has a row in Compare.
fn methods(ui: &mut Ui, context: &ViewContext, measured: &MeasuredPair, comparison: &Comparison) {
    let results = context.results;
    let own = comparison.sides().iter().map(|&side| comparison.settings_of(side));
    let mut all = Vec::from_iter(own.chain(context.editor.other_methods(comparison)));
    all.sort_by_key(|settings| settings.spec.identity());
    let row = |settings: Settings| {
        let leak = results.leak_of(comparison, &settings, results.demand_after(comparison));
        if leak.is_ok()
            && !settings.acts_like(&measured.settings())
            && settings.spec != comparison.settings().baseline().spec
        {
            context.sheet().commands.push(CommandLine::probe(measured, &settings));
        }
        (results.request_under(comparison, settings), leak.map_err(|why| why.cause().unwrap_or("…".into())))
    };
    let chart = methods_chart(&Vec::from_iter(all.into_iter().map(row)));
    dimmed(ui, context, !results.is_current(), |ui| present(ui, context, "methods", chart));
}

impl LeakageView {
    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext) {
        let Some(request) = context.editor.probe_request() else {
            return empty_state(ui, "Measuring leakage needs two images.", "Add them on the left, and press Run.");
        };
        let (current, lacking) = context.results.measure_pair(Demand::Need, Demand::Need);
        let is_current = current.is_some();
        let measured = context.results.last_measured(&request);
        ui.horizontal_wrapped(|ui| {
            ui.heading("How much the two images leak, whatever your prompt");
            help(ui, &with_terms(HELP, &[Term::L, Term::C]));
            pair_picker(ui, context);
            match (lacking.clone(), measured) {
                (Some(why @ Missing::Failed(_)), _) | (Some(why), None) => missing(ui, context, why, "L and C"),
                (_, Some(old)) if !is_current => {
                    let changes = context.results.changes_since(&old.model).probe(&old.request(), &request);
                    let next = if context.runner.is_live { "Updating…" } else { "That needs the model: press Run." };
                    warning(ui, format!("{} {next}", changes.sentence().unwrap_or("Out of date.".into())));
                }
                _ => {}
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
        ui.horizontal(|ui| {
            context.edit_preferences(|own| {
                _ = ui.checkbox(&mut own.fixed_order, "Keep the merged caption at the letter C")
            });
            help(ui, FIXED_ORDER_HELP);
        });
        let Some(measured) = measured else { return };
        dimmed(ui, context, !is_current, |ui| questions(ui, context, measured));
        if let Some(comparison) =
            context.screen.comparison().filter(|shown| shown.request.pictures == context.editor.inputs.pictures)
        {
            ui.separator();
            methods(ui, context, measured, comparison);
        }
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
                let edit = TextEdit::singleline(&mut text).desired_width((ui.available_width() - 140.0).max(0.0));
                let response = field(ui, edit, &name);
                if response.has_focus() {
                    self.editing = Some((index, text));
                } else if response.lost_focus() && text != before {
                    context.send(Command::SetCaption(subject, Some(text).filter(|text| !text.trim().is_empty())));
                }
                match own {
                    None if before.is_empty() => _ = note(ui, "optional"),
                    None => _ = note(ui, if index < 2 { "drafted by the model" } else { "the two joined" }),
                    Some(_) if named_button(ui, "Reset", format!("Reset {name}")).clicked() => {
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
