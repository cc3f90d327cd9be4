//! Where the model looked when it chose the selected token.

use super::distribution::step_picker;
use super::heat::{backdrop, heat_colour, legend};
use super::widgets::{FULL_TEXTURE, missing, named, note};
use crate::analysis::Attention;
use crate::method::{Pass, Sight};
use crate::service::{MapAttention, Missing};
use crate::ui::state::State;
use egui::{Button, Color32, ColorImage, DragValue, Role, TextureHandle, TextureOptions, Ui, vec2};
use std::ops::Range;
use std::sync::Arc;

const MAP_SIDE: usize = 96;
const PICTURE_EDGE: f32 = 300.0;

#[derive(Default)]
pub struct AttentionView {
    overlays: Option<(Arc<Attention>, Vec<TextureHandle>)>,
    /// The first and the last layer; `None` is all.
    layers: Option<[usize; 2]>,
}

/// One for each image, on one scale.
fn overlays(ui: &Ui, attention: &Attention) -> Vec<TextureHandle> {
    let maps: Vec<Vec<f32>> = (0..attention.images.len()).map(|image| attention.heat_map(image, MAP_SIDE)).collect();
    let peak = maps.iter().flatten().copied().fold(f32::MIN_POSITIVE, f32::max);
    let overlay = |map: &Vec<f32>| {
        let pixels = map.iter().map(|heat| heat_colour(heat / peak)).collect();
        ui.ctx().load_texture("attention", ColorImage::new([MAP_SIDE; 2], pixels), TextureOptions::NEAREST)
    };
    maps.iter().map(overlay).collect()
}

impl AttentionView {
    fn choose_layers(&mut self, ui: &mut Ui, depth: usize) -> Range<usize> {
        let all = [0, depth.saturating_sub(1)];
        let [mut first, mut last] = self.layers.unwrap_or(all).map(|layer| layer.min(all[1]));
        let label = ui.label("From layer");
        ui.add(DragValue::new(&mut first).range(0..=all[1]).speed(0.1)).labelled_by(label.id);
        last = last.max(first);
        let label = ui.label("to layer");
        ui.add(DragValue::new(&mut last).range(0..=all[1]).speed(0.1)).labelled_by(label.id);
        first = first.min(last);
        let resets = ui.add_enabled(self.layers.is_some(), Button::new("All layers")).clicked();
        self.layers = Some([first, last]).filter(|&layers| layers != all && !resets);
        first..last + 1
    }

    pub fn show(&mut self, ui: &mut Ui, state: &mut State, pass: &Pass) {
        let Some((shown, step)) = state.selection().filter(|_| state.is_current()) else {
            return missing(ui, state, Missing::Waiting, "the attention");
        };
        let comparison = &shown.comparison;
        let Some(depth) = state.service.loaded().map(|model| model.depth) else {
            return missing(ui, state, Missing::Waiting, "the attention");
        };
        let layers = ui.horizontal_wrapped(|ui| {
            step_picker(ui, state, &shown, step);
            ui.label(format!("Attention while choosing {}", comparison.vocabulary.label(comparison.steps[step].token)));
            ui.separator();
            self.choose_layers(ui, depth)
        });
        let query = MapAttention {
            request: comparison.request.without_alpha(),
            prefix: comparison.tokens()[..step].to_vec(),
            pass: pass.clone(),
            layers: layers.inner,
        };
        let attention = match state.need(query) {
            Ok(attention) => attention,
            Err(why) => return missing(ui, state, why, "the attention"),
        };
        let pictures = &comparison.request.pictures;
        self.overlays.take_if(|(drawn, _)| !Arc::ptr_eq(drawn, &attention));
        let (_, overlays) = self.overlays.get_or_insert_with(|| (attention.clone(), overlays(ui, &attention)));
        let per_line = ((ui.available_width() / (PICTURE_EDGE + 8.0)) as usize).max(1);
        for first in (0..pictures.len()).step_by(per_line) {
            ui.horizontal_top(|ui| {
                for (place, &Sight { image, cover }) in pass.views.iter().enumerate().skip(first).take(per_line) {
                    ui.vertical(|ui| {
                        ui.label(format!(
                            "Image {}: {:.1}% of the attention",
                            image + 1,
                            100.0 * attention.share(place)
                        ));
                        let room = vec2(PICTURE_EDGE, PICTURE_EDGE * 0.75);
                        let masking = comparison.settings().masking(cover, place);
                        let response = backdrop(ui, state, room, &pictures[image], image, masking);
                        ui.painter().image(overlays[place].id(), response.rect, FULL_TEXTURE, Color32::WHITE);
                        named(response, Role::Image, format!("Heat map of image {}", image + 1));
                    });
                }
            });
        }
        legend(ui, "no attention", "the most on any image");
        let on_images: f32 = (0..pictures.len()).map(|image| attention.share(image)).sum();
        ui.label(format!("Text and control tokens: {:.1}%", 100.0 * (1.0 - on_images)));
        note(
            ui,
            "This is attention, not cause: it shows what the last token read, averaged over the heads and the chosen layers, \
             and not what decided the answer. The Trace tab measures that.",
        );
    }
}
