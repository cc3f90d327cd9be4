//! Where the model looked when it chose the selected token.

use super::distribution::step_picker;
use super::widgets::{FULL_TEXTURE, missing, named, note, paint_picture};
use crate::analysis::Attention;
use crate::method::{Pass, Sight};
use crate::service::{MapAttention, Missing};
use crate::ui::state::State;
use egui::{Color32, ColorImage, Role, Sense, TextureHandle, TextureOptions, Ui, vec2};
use std::sync::Arc;

const MAP_SIDE: usize = 96;
const PICTURE_EDGE: f32 = 300.0;

#[derive(Default)]
pub struct AttentionView {
    overlays: Option<(Arc<Attention>, Vec<TextureHandle>)>,
}

fn overlay(ui: &Ui, attention: &Attention, image: usize) -> TextureHandle {
    // Shade where attention is low, and glow where it is high.
    let shade = |heat: f32| {
        Color32::from_black_alpha(150).lerp_to_gamma(Color32::from_rgba_unmultiplied(255, 220, 40, 200), heat)
    };
    let pixels = attention.heat_map(image, MAP_SIDE).into_iter().map(shade).collect();
    ui.ctx().load_texture("attention", ColorImage::new([MAP_SIDE; 2], pixels), TextureOptions::NEAREST)
}

impl AttentionView {
    pub fn show(&mut self, ui: &mut Ui, state: &mut State, pass: &Pass) {
        let Some((shown, step)) = state.selection().filter(|_| state.is_current()) else {
            return missing(ui, state, Missing::Waiting, "the attention");
        };
        let comparison = &shown.comparison;
        ui.horizontal(|ui| {
            step_picker(ui, state, &shown, step);
            ui.label(format!("Attention while choosing {}", comparison.vocabulary.label(comparison.steps[step].token)));
        });
        let query = MapAttention {
            request: comparison.request.without_alpha(),
            prefix: comparison.tokens()[..step].to_vec(),
            pass: pass.clone(),
        };
        let attention = match state.need(query) {
            Ok(attention) => attention,
            Err(why) => return missing(ui, state, why, "the attention"),
        };
        let pictures = &comparison.request.pictures;
        self.overlays.take_if(|(drawn, _)| !Arc::ptr_eq(drawn, &attention));
        let overlays = || (0..pictures.len()).map(|image| overlay(ui, &attention, image)).collect();
        let (_, overlays) = self.overlays.get_or_insert_with(|| (attention.clone(), overlays()));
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
                        let (rect, response) =
                            ui.allocate_exact_size(vec2(PICTURE_EDGE, PICTURE_EDGE * 0.75), Sense::hover());
                        let rect = paint_picture(
                            ui,
                            state,
                            rect,
                            &pictures[image],
                            image,
                            comparison.settings().masking(cover, place),
                        );
                        ui.painter().image(overlays[place].id(), rect, FULL_TEXTURE, Color32::WHITE);
                        named(response, Role::Image, format!("Heat map of image {}", image + 1));
                    });
                }
            });
        }
        let on_images: f32 = (0..pictures.len()).map(|image| attention.share(image)).sum();
        ui.label(format!("Text and control tokens: {:.1}%", 100.0 * (1.0 - on_images)));
        note(
            ui,
            "This is attention, not cause: it shows what the last token read, averaged over layers and heads, and not what decided the answer. \
             Yellow is each image's own peak, so compare images by their percentages.",
        );
    }
}
