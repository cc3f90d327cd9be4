//! A result that stays on screen below the current one.

use super::widgets::{named_row, note};
use crate::analysis::{Request, Side};
use crate::store::Run;
use crate::ui::shown::Shown;
use crate::ui::state::State;
use egui::{FontId, Ui};

/// Text only, so that it costs no memory and outlives its model.
pub struct Pinned {
    description: String,
    prompt: String,
    baseline: String,
    /// Of the baseline and of the method.
    names: [String; 2],
    answer: String,
    leakage: Vec<String>,
}

impl Pinned {
    pub fn of(state: &mut State, shown: &Shown) -> Self {
        let comparison = &shown.comparison;
        let settings = shown.comparison.settings();
        let run = state.current_run().unwrap_or_else(|| Run::new(comparison.clone()));
        let scores = run.probe.as_ref().map(|(_, probe)| {
            let doubt = probe.doubt().map_or(String::new(), |doubt| format!("; C is {doubt}"));
            probe.summary(settings.alpha) + &doubt
        });
        let leakage =
            [run.finding().map(|finding| finding.sentence), run.leaks.summary(settings, settings.alpha), scores];
        let images: Vec<&str> = comparison.request.pictures.iter().map(|picture| picture.name.as_str()).collect();
        Self {
            description: format!("{}; {}; {}", comparison.model.label(), settings.summary(), images.join(", ")),
            prompt: whole_prompt(&comparison.request),
            baseline: comparison.baseline_text(),
            names: Side::BOTH.map(|side| comparison.label(side)),
            answer: comparison.text(),
            leakage: leakage.into_iter().flatten().collect(),
        }
    }

    /// Returns whether it stays pinned.
    pub fn show(&self, ui: &mut Ui, shown: &Shown) -> bool {
        let group = ui.group(|ui| {
            ui.set_width(ui.available_width());
            let unpinned = ui
                .horizontal_top(|ui| {
                    (ui.small_button("Unpin").clicked(), note(ui, format!("Pinned: {}", self.description))).0
                })
                .inner;
            if self.prompt != whole_prompt(&shown.comparison.request) {
                note(ui, format!("Its prompt: {}", self.prompt));
            }
            let answers = [
                (&self.names[0], &self.baseline, shown.comparison.baseline_text()),
                (&self.names[1], &self.answer, shown.comparison.text()),
            ];
            for (name, pinned, current) in answers {
                named_row(ui, name, |ui| {
                    // Models split text differently, so pinned answers are compared by words.
                    let same = pinned
                        .split_inclusive(' ')
                        .zip(current.split_inclusive(' '))
                        .take_while(|(a, b)| a == b)
                        .map(|(word, _)| word.len())
                        .sum();
                    let (agreed, rest) = pinned.split_at(same);
                    let mut job = egui::text::LayoutJob::default();
                    let verdict = if *pinned == current { "  (as above)" } else { "" };
                    for (text, ink) in [
                        (agreed, ui.visuals().text_color()),
                        (rest, ui.visuals().warn_fg_color),
                        (verdict, ui.visuals().weak_text_color()),
                    ] {
                        job.append(text, 0.0, egui::TextFormat::simple(FontId::proportional(15.0), ink));
                    }
                    ui.label(job).on_hover_text("Coloured from where it differs from the answer above.");
                });
            }
            self.leakage.iter().for_each(|leakage| _ = note(ui, leakage));
            !unpinned
        });
        group.inner
    }
}

/// The prompt, after what was said before it.
fn whole_prompt(request: &Request) -> String {
    let context = request.context().into_iter().map(|(heading, text)| format!("[{heading}: {text}] "));
    context.chain([request.prompt.clone()]).collect()
}
