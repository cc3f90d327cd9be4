//! The two answers, token by token, and a pinned run below them.

use super::pinned::Pinned;
use super::widgets::{colour, named, named_row, note, warning};
use crate::analysis::ReplyStart;
use crate::model::visible;
use crate::report::image_colour;
use crate::ui::files::Origin;
use crate::ui::shown::Shown;
use crate::ui::state::State;
use egui::{Button, Color32, FontId, Role, ScrollArea, Sense, Ui, vec2};

#[derive(Default)]
pub struct Answers {
    pinned: Option<Pinned>,
    /// The selected step that was last scrolled into view.
    revealed: Option<usize>,
}

impl Answers {
    /// Returns whether the user began a follow-up.
    pub fn show(&mut self, ui: &mut Ui, state: &mut State) -> bool {
        let Some((shown, step)) = state.selection() else {
            ui.add_space(20.0);
            ui.heading(match () {
                () if state.inputs.pictures.is_empty() => "Add one or more images, type a question and press Run.",
                () if state.live => "Working on the first token…",
                () => "Type a question and press Run.",
            });
            ui.add_space(20.0);
            return false;
        };
        ui.horizontal_wrapped(|ui| {
            ui.set_min_height(18.0);
            provenance(ui, state, &shown);
        });
        let comparison = &shown.comparison;
        let reveal = self.revealed.replace(step) != Some(step);
        for (name, is_baseline) in [("Baseline", true), (comparison.settings().method.label(), false)] {
            named_row(ui, name, |ui| {
                let area = ScrollArea::vertical().id_salt(is_baseline).max_height(88.0).auto_shrink([false, true]);
                area.show(ui, |ui| ui.horizontal_wrapped(|ui| tokens(ui, state, &shown, step, reveal, is_baseline)));
            });
            ui.add_space(3.0);
        }
        let mut follows_up = false;
        ui.horizontal_wrapped(|ui| {
            let pin = ui
                .small_button("Pin")
                .on_hover_text("Keep this result on screen, to compare it with other settings or another model.");
            if pin.clicked() {
                self.pinned = Some(Pinned::of(state, &shown));
            }
            follows_up = follow_up_buttons(ui, state, &shown);
            if state.inputs.start != ReplyStart::default() && ui.small_button("Stop forcing the start").clicked() {
                state.inputs.start = ReplyStart::default();
                state.resume();
            }
            let difference = match comparison.first_difference() {
                Some(step) => format!("The red bar marks where the answers part (step {}).", step + 1),
                None if comparison.finished => "The two answers are the same.".into(),
                None => "The answers agree so far.".into(),
            };
            note(ui, format!("{difference} A token has the colour of the image that pushed it most."));
        });
        if self.pinned.as_ref().is_some_and(|pinned| !pinned.show(ui, &shown)) {
            self.pinned = None;
        }
        ui.separator();
        follows_up
    }
}

fn follow_up_buttons(ui: &mut Ui, state: &mut State, shown: &Shown) -> bool {
    let comparison = &shown.comparison;
    let is_whole = comparison.finished && state.is_current() && comparison.settings().alpha == state.settings().alpha;
    let mut chosen = None;
    for (name, tokens) in
        [("Baseline", comparison.baseline.clone()), (comparison.settings().method.label(), comparison.tokens())]
    {
        let button = ui.add_enabled(is_whole, Button::new(format!("Follow up on {name}")).small());
        if button.on_hover_text("Ask a next question after this answer. Both new answers continue from it.").clicked() {
            chosen = Some(comparison.vocabulary.decode(&tokens));
        }
    }
    chosen.inspect(|answer| state.follow_up(answer)).is_some()
}

/// Says where the result is from, and whether it still belongs to the inputs.
fn provenance(ui: &mut Ui, state: &State, shown: &Shown) {
    let comparison = &shown.comparison;
    let settings = shown.comparison.settings();
    let origin = match state.opened.as_ref().filter(|_| !comparison.steps[0].logits.is_complete()) {
        Some((_, Origin::Example)) => "Recorded example, from ".into(),
        Some((_, Origin::File(path))) => format!("Saved in {}, from ", path.file_name().unwrap_or_default().display()),
        Some((_, Origin::Recovered)) => "Recovered, from ".into(),
        None => String::new(),
    };
    let turn = match comparison.request.turns.len() {
        0 => String::new(),
        earlier => format!("; turn {}, where both answers continue from the same earlier ones", earlier + 1),
    };
    note(ui, format!("{origin}{}{turn}", comparison.model)).on_hover_text(format!(
        "{}\n{}",
        comparison.request.prompt,
        settings.summary()
    ));
    let next = if state.live { "Updating…" } else { "Press Run to update it." };
    if state.is_following_up(&comparison.request) {
        let next = if state.live { "Answering the follow-up…" } else { "Type your follow-up and press Run." };
        warning(ui, format!("These are the answers of turn {}. {next}", state.inputs.turns.len()));
    } else if !state.is_current() || settings.alpha != state.settings().alpha {
        warning(
            ui,
            format!(
                "Out of date: made from other inputs or settings (λ {}, α {}). {next}",
                settings.lambda, settings.alpha
            ),
        );
    } else if !comparison.finished && !state.live {
        warning(ui, "The answer is unfinished. Press Run to decode the rest.");
    }
}

fn tokens(ui: &mut Ui, state: &mut State, shown: &Shown, selected: usize, reveal: bool, is_baseline: bool) {
    let comparison = &shown.comparison;
    let parting = shown.comparison.first_difference();
    let (words, name) = if is_baseline {
        (&shown.baseline_words, "Baseline")
    } else {
        (&shown.words, comparison.settings().method.label())
    };
    ui.spacing_mut().item_spacing = vec2(0.0, 1.0);
    for (step, word) in words.iter().enumerate() {
        let token = if is_baseline { comparison.baseline[step] } else { comparison.steps[step].token };
        let is_word = !word.trim().is_empty();
        let text = match () {
            () if is_word => word
                .chars()
                .map(|letter| if letter.is_control() { visible(&letter.to_string()) } else { letter.into() })
                .collect(),
            () if comparison.vocabulary.stop.contains(&token) => " [end]".into(),
            () => comparison.vocabulary.label(token),
        };
        let ink = if is_word { ui.visuals().strong_text_color() } else { ui.visuals().weak_text_color() };
        let galley = ui.painter().layout_no_wrap(text, FontId::proportional(if is_word { 15.0 } else { 12.0 }), ink);
        // Past the parting, the baseline's words are not the prefix of any plotted step.
        let has_step = !is_baseline || parting.map_or(step < shown.words.len(), |parting| step <= parting);
        let (rect, response) = ui.allocate_exact_size(vec2(galley.size().x + 2.0, 21.0), Sense::CLICK);
        let tint = shown.tints.get(step).copied().flatten().filter(|_| !is_baseline);
        if step == selected && has_step && reveal {
            response.scroll_to_me(None);
        }
        if ui.is_rect_visible(rect) {
            let strength = |push: f64| 0.12 + 0.45 * (push as f32 / 3.0).min(1.0);
            ui.painter().rect_filled(
                rect,
                0.0,
                tint.map_or(Color32::TRANSPARENT, |(image, push)| {
                    colour(image_colour(image)).gamma_multiply(strength(push))
                }),
            );
            if step == selected && has_step {
                ui.painter().rect_stroke(rect, 2.0, (1.5, ui.visuals().strong_text_color()), egui::StrokeKind::Inside);
            }
            if step < comparison.forced {
                ui.painter().hline(rect.x_range(), rect.bottom() - 1.0, (1.0, ink));
            }
            if Some(step) == parting {
                ui.painter().vline(rect.left() + 1.0, rect.y_range().expand(1.0), (3.0, ui.visuals().error_fg_color));
            }
            ui.painter().galley(rect.center() - galley.size() / 2.0, galley, ink);
        }
        let response = named(response, Role::Button, format_args!("{name} step {}: {}", step + 1, word.trim()))
            .on_hover_ui(|ui| {
                ui.label(format!("Step {}: {} (token {token})", step + 1, comparison.vocabulary.label(token)));
                if step < comparison.forced {
                    ui.label("Forced, not chosen by the model.");
                }
                if let Some(((image, push), (rival, _))) = tint.zip(comparison.attribution(step)) {
                    ui.label(format!(
                        "Image {} pushed it most: {push:+.2} logits against {}.",
                        image + 1,
                        comparison.vocabulary.label(rival)
                    ));
                }
                if !has_step {
                    ui.label("The baseline went its own way here, so the passes were not run on these words.");
                }
            });
        if response.clicked() {
            state.step = if has_step { Some(step) } else { parting };
        }
    }
    let last =
        if is_baseline { comparison.baseline.last().copied() } else { comparison.steps.last().map(|step| step.token) };
    if comparison.finished && !last.is_some_and(|last| comparison.vocabulary.stop.contains(&last)) {
        note(ui, " [cut at the length limit]");
    }
}
