//! Exactly what a pass is given: the templated prompt, its cost, and the pixels at full size.

use crate::method::Pass;
use crate::system::format_bytes;
use crate::ui::jobs::{Job, Output};
use crate::ui::state::State;
use egui::{Color32, Rect, RichText, Role, ScrollArea, Sense, Ui};
use super::sidebar::estimate;
use super::widgets::{FULL_TEXTURE, missing, named, note};

pub fn show(ui: &mut Ui, state: &mut State, pass: Pass) {
    let plan = match estimate(state) {
        Some(Output::Estimate(plan)) => plan,
        // Before the download there is no preprocessor to ask.
        other => return missing(ui, state, other.filter(|_| state.loaded.is_some()), "what it sees"),
    };
    let (tokens, context, memory) = (plan.prompt.ids.len(), plan.context_tokens, format_bytes(plan.memory_bytes));
    ui.label(format!(
        "{tokens} of {context} tokens, {} passes, {} image encodings, and up to {memory} beyond the weights.",
        plan.passes, plan.encodings
    ));
    ui.group(|ui| ui.label(RichText::new(&plan.prompt.text).monospace()));
    let Some(Output::Pixels(images)) = state.need(Job::Pixels(state.request().without_alpha(), pass)) else {
        ui.weak("Preparing the pixels…");
        return;
    };
    note(ui, "One screen pixel for each of the model's, after resizing and masking.");
    let scale = ui.pixels_per_point().recip();
    ScrollArea::horizontal().show(ui, |ui| {
        let per_line = if images.iter().all(|tiles| tiles.len() == 1) { images.len() } else { 1 };
        for first in (0..images.len()).step_by(per_line) {
            ui.horizontal_top(|ui| {
                for (image, tiles) in images.iter().enumerate().skip(first).take(per_line) {
                    let layout = &plan.prompt.layouts[image];
                    for (index, tile) in tiles.iter().enumerate() {
                        let name = format!("Image {}, tile {} of {}", image + 1, index + 1, layout.tiles());
                        ui.vertical(|ui| {
                            ui.label(format!(
                                "{name}: {}×{}; the image is {} tokens",
                                tile.size.x,
                                tile.size.y,
                                layout.regions.len()
                            ));
                            let (rect, response) = ui.allocate_exact_size(tile.size * scale, Sense::hover());
                            for (offset, texture) in &tile.pieces {
                                let place =
                                    Rect::from_min_size(rect.min + *offset * scale, texture.resolution_vec2() * scale);
                                ui.painter().image(texture.id(), place, FULL_TEXTURE, Color32::WHITE);
                            }
                            named(response, Role::Image, format!("Pixels of {name}"));
                        });
                    }
                }
            });
        }
    });
}
