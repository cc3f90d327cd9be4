//! The leakage of one pair: captions, shares and figures.

use super::leak_scale::{self, L_HELP};
use super::widgets::{colour, field, ink_on, missing, name_width, named, note, symbol, thumbnail, warning};
use crate::analysis::{Doubt, Leaks, Probe, Side};
use crate::method::{Choice, Parameter, Tally, share_text};
use crate::picture::Picture;
use crate::service::Missing;
use crate::ui::methods::row_key;
use crate::ui::state::State;
use egui::{Align2, ComboBox, FontId, Rect, RichText, Role, Sense, TextEdit, Ui, vec2};
use std::sync::Arc;
use strum::VariantArray;

/// Target, distractor and merged: apart from the images' colours, and from each other in lightness.
pub const CHOICE_COLOURS: [[u8; 3]; 3] = [[0x44, 0xAA, 0x99], [0xDD, 0xCC, 0x77], [0x88, 0x22, 0x55]];
const CHOICE_HELP: [&str; 3] = ["its own caption", "the other image's", "both joined"];
const C_HELP: &str = "C is how much more often the model picks the merged caption when both images are present than with one alone, in points.";
const C_METHOD_HELP: &str = "C again, with the method's choices in place of the baseline's; it follows the sliders.";
const POOLED_HELP: &str = "C from one choice for each image: the caption that does best over the three orders of the options, so that a liking for a letter cancels. It moves in steps of 50.";
const SOFT_HELP: &str =
    "C from the merged option's mean probability instead of its share of choices, which is steadier.";
const LARGE: f32 = 22.0;
const SMALL: f32 = 14.0;

#[derive(Default)]
pub struct LeakageView {
    /// The last probe and its pictures, which stay on screen while a newer one is computed.
    last: Option<(Arc<Probe>, [[u8; 32]; 2])>,
    /// The caption being typed: 0, 1, or 2 for the merged one. It counts once its field is left.
    editing: Option<(usize, String)>,
}

impl LeakageView {
    pub fn show(&mut self, ui: &mut Ui, state: &mut State, in_full: bool) {
        let Some(request) = state.probe_request(state.pair, 0.0) else {
            ui.weak("Measuring leakage needs two images.");
            return;
        };
        let digests = request.pictures.each_ref().map(|picture| picture.digest);
        let current = state.probe();
        self.last.take_if(|(_, pictures)| *pictures != digests);
        if let Ok(probe) = &current {
            self.last = Some((probe.clone(), digests));
        }
        let probe = self.last.as_ref().map(|(probe, _)| probe.clone());
        let alpha = state.settings().alpha;
        ui.horizontal_wrapped(|ui| {
            ui.heading("Leakage");
            pair_picker(ui, state);
            match (&current, &probe) {
                (Ok(_), _) => {
                    _ = note(ui, "Of these images and their captions, whatever your prompt. L: how much does the other image move a description? C: how often are both captions merged?")
                }
                (Err(Missing::Waiting), Some(old)) => warning(
                    ui,
                    format!(
                        "Out of date ({}). {}",
                        match row_key(&old.settings) == row_key(&state.settings()) && old.settings.takes(Parameter::Lambda) {
                            true => format!("λ {}", old.settings.lambda),
                            false => old.settings.label(),
                        },
                        if state.live { "Updating…" } else { "Press Run." }
                    ),
                ),
                (Err(why), _) => missing(ui, state, why.clone(), "L and C"),
            }
        });
        if let Some(probe) = &probe {
            let width = (ui.available_width() - 390.0).clamp(380.0, 560.0);
            leak_shares(ui, state, width, probe, &request.pictures, current.is_ok());
            ui.horizontal_top(|ui| {
                let conditions = probe.conditions(alpha).map(|(name, tally)| (name, tally.shares().values()));
                ui.vertical(|ui| shares(ui, width, &conditions));
                ui.add_space(10.0);
                ui.vertical(|ui| figures(ui, probe, alpha));
            });
            probe.warnings(alpha).into_iter().for_each(|text| warning(ui, text));
            if !state.inputs.turns.is_empty() {
                note(ui, "These questions are asked afresh, without the earlier turns.");
            }
        }
        self.captions(ui, state, digests, probe.as_deref());
        if let Some(probe) = probe.filter(|_| in_full) {
            note(
                ui,
                format!("The letters A, B and C held at least {:.1}% of the probability.", 100.0 * probe.letter_mass()),
            );
            ui.collapsing("Every question", |ui| questions(ui, state, &probe, alpha));
        }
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
                        thumbnail(ui, state, vec2(48.0, 22.0), &state.inputs.pictures[image].clone(), image);
                        format!("Caption of image {}", image + 1)
                    }
                    None => (ui.add_sized([48.0, 20.0], egui::Label::new("merged")), "Merged caption".into()).1,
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

/// A stacked bar for each condition, over a legend.
pub fn shares(ui: &mut Ui, width: f32, conditions: &[(String, [f64; 3])]) {
    let font = FontId::proportional(12.5);
    ui.spacing_mut().item_spacing.y = 3.0;
    let name_width = name_width(ui, conditions.iter().map(|(name, _)| name));
    for (name, values) in conditions {
        let (rect, response) = ui.allocate_exact_size(vec2(width, 19.0), Sense::hover());
        ui.painter().text(rect.left_center(), Align2::LEFT_CENTER, name, font.clone(), ui.visuals().text_color());
        let mut left = rect.left() + name_width;
        for (share, fill) in values.iter().copied().zip(CHOICE_COLOURS.map(colour)) {
            let part = Rect::from_min_size(
                egui::pos2(left, rect.top()),
                vec2((width - name_width) * share as f32 / 100.0, rect.height()),
            );
            ui.painter().rect_filled(part, 0.0, fill);
            if part.width() > 28.0 {
                ui.painter().text(
                    part.center(),
                    Align2::CENTER_CENTER,
                    format!("{share:.0}%"),
                    font.clone(),
                    ink_on(fill),
                );
            }
            left = part.right();
        }
        let exact = format!("{name}: target {:.1}%, distractor {:.1}%, merged {:.1}%", values[0], values[1], values[2]);
        named(response, Role::Label, &exact).on_hover_text(&exact);
    }
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        for ((choice, fill), help) in Choice::VARIANTS.iter().zip(CHOICE_COLOURS).zip(CHOICE_HELP) {
            let (rect, _) = ui.allocate_exact_size(vec2(10.0, 10.0), Sense::hover());
            ui.painter().rect_filled(rect, 1.0, colour(fill));
            ui.small(format!("{choice}: {help} "));
        }
    });
}

/// `is_current` is false for a probe that is out of date.
fn leak_shares(ui: &mut Ui, state: &mut State, width: f32, probe: &Probe, pictures: &[Picture; 2], is_current: bool) {
    let alpha = state.settings().alpha;
    let curves = Side::BOTH.map(|side| state.leak(probe, pictures, side, is_current));
    let failure = curves.iter().filter_map(|curve| curve.clone().err()).find(|why| *why != Missing::Waiting);
    let [baseline, method] = curves.map(Result::ok);
    let leaks = Leaks { baseline, method };
    let stand_in = if state.live && failure.is_none() { "computing L…" } else { "press Run for L" };
    let baseline = leaks.of_baseline().ok_or(stand_in);
    let method = leaks.of_method(alpha).map(|(_, leak)| leak).ok_or(stand_in);
    ui.horizontal_top(|ui| {
        ui.vertical(|ui| {
            leak_scale::show(
                ui,
                width,
                &[(probe.settings.baseline().label(), baseline), (probe.settings.label(), method)],
            )
        });
        ui.add_space(10.0);
        ui.horizontal(|ui| {
            for (name, leak) in [("L", baseline), (&probe.settings.symbol("L"), method)] {
                let value = leak.map_or("…".into(), |leak| share_text(leak.share()));
                figure(ui, name, value, LARGE, None, L_HELP);
            }
            if let Some((own_alpha, _)) = leaks.of_method(alpha).filter(|(own_alpha, _)| *own_alpha != alpha) {
                note(ui, format!("at α {own_alpha}"));
            }
        });
    });
    failure.into_iter().for_each(|why| missing(ui, state, why, "L"));
}

/// A figure in `doubt` is dimmed, and says why.
fn figure(ui: &mut Ui, name: &str, value: String, size: f32, doubt: Option<Doubt>, help: &str) {
    let name_text = symbol(ui, name);
    ui.label(name_text).on_hover_text(help);
    let text = RichText::new(&value).size(size);
    let label = ui.label(if doubt.is_some() { text.weak() } else { text.strong() });
    named(label, Role::Label, format!("{name} {value}")).on_hover_text(help);
    if let Some(doubt) = doubt {
        ui.label(RichText::new(doubt.to_string()).small().color(ui.visuals().warn_fg_color));
    }
    ui.add_space(6.0);
}

fn figures(ui: &mut Ui, probe: &Probe, alpha: f64) {
    let score = probe.leakage(alpha, None);
    let signed = |points: f64| format!("{points:+.1}");
    ui.spacing_mut().item_spacing = vec2(5.0, 2.0);
    ui.horizontal(|ui| {
        figure(ui, "C", signed(score.c()), LARGE, probe.doubt(), C_HELP);
        figure(
            ui,
            &probe.settings.symbol("C"),
            signed(score.c_focus()),
            LARGE,
            probe.method_doubt(alpha),
            C_METHOD_HELP,
        );
    });
    ui.horizontal(|ui| {
        if let Some(pooled) = probe.pooled(alpha, None) {
            figure(ui, "pooled C", signed(pooled.c()), SMALL, None, POOLED_HELP);
            figure(ui, &probe.settings.symbol("pooled C"), signed(pooled.c_focus()), SMALL, None, POOLED_HELP);
        }
    });
    ui.horizontal(|ui| {
        let merged = |tally: Tally| format!("{:.1}", tally.shares().merged);
        figure(
            ui,
            "R_s",
            merged(score.alone),
            SMALL,
            None,
            "The share of merged choices with a single image, in percent.",
        );
        figure(
            ui,
            "R_m",
            merged(score.together),
            SMALL,
            None,
            "The share of merged choices with both images, in percent.",
        );
        figure(ui, "soft C", signed(score.soft_c()), SMALL, None, SOFT_HELP);
    });
    note(ui, format!("In points, from only {} questions a condition.", score.alone.questions()));
}

fn questions(ui: &mut Ui, state: &State, probe: &Probe, alpha: f64) {
    egui::Grid::new("questions").striped(true).show(ui, |ui| {
        ["About", "Shown", "A, B, C", "Baseline's logits", &probe.settings.label()]
            .into_iter()
            .for_each(|heading| _ = ui.weak(heading));
        ui.end_row();
        let logits = |values: &[f32]| values.iter().map(|logit| format!("{logit:.2}")).collect::<Vec<_>>().join(", ");
        for question in &probe.questions {
            ui.label(format!("image {}", state.pair[question.image] + 1));
            ui.label(if question.together { "both" } else { "alone" });
            ui.label(question.order.map(|choice| choice.to_string()).join(", "));
            ui.label(logits(question.letters.baseline()));
            ui.label(if question.together { logits(&probe.mixed(question, alpha)) } else { String::new() });
            ui.end_row();
        }
    });
}
