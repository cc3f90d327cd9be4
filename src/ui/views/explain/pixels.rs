//! Exactly what a pass is given: the templated prompt, its cost, and the pixels at full size.

use crate::figure::{Figure, Paragraph};
use crate::method::Pass;
use crate::report::figures::Tiles;
use crate::service::{Demand, Missing, ShowPixels};
use crate::system::{counted, format_bytes};
use crate::ui::context::ViewContext;
use crate::ui::drawing::{FULL_TEXTURE, TileTexture, missing, named, note};
use egui::{Color32, Rect, RichText, Role, ScrollArea, Sense, Ui, vec2};
use image::RgbImage;
use std::collections::HashMap;
use std::sync::Arc;

const LABEL_WIDTH: f32 = 340.0;

#[derive(Default)]
pub struct PixelsView {
    tiles: Option<Arc<Vec<Vec<RgbImage>>>>,
    figure: Figure,
    /// Textures by image place and tile. Each is uploaded when it comes into sight, so that no frame takes them all.
    textures: HashMap<(usize, usize), TileTexture>,
}

impl PixelsView {
    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext, pass: &Pass) {
        let plan = match context.results.estimate(Demand::Need) {
            Ok(plan) => plan,
            // Before the download there is no preprocessor to ask.
            Err(_) if !context.runner.is_loaded() => return missing(ui, context, Missing::Waiting, "what it sees"),
            Err(why) => return missing(ui, context, why, "what it sees"),
        };
        let tokens = plan.prompt_tokens;
        let most_tokens = plan.context_tokens;
        let memory = format_bytes(plan.memory_bytes);
        ui.label(format!(
            "{tokens} of {most_tokens} tokens, {}, {}, and up to {memory} beyond the weights.",
            counted(plan.passes, "pass"),
            counted(plan.encodings, "image encoding")
        ));
        ui.group(|ui| ui.label(RichText::new(&plan.prompt).monospace()));
        let query = ShowPixels { request: context.editor.request().for_passes(), pass: pass.clone() };
        let Ok(images) = context.results.ask(query, Demand::Need) else {
            ui.weak("Preparing the pixels…");
            return;
        };
        if !self.tiles.replace(images.clone()).is_some_and(|old| Arc::ptr_eq(&old, &images)) {
            self.textures.clear();
            let heading = Paragraph::bold(format!("What the pass {} saw: {}", pass.name, pass.gloss())).with_symbols();
            self.figure =
                Figure::default().with("tiles", heading).with("tiles", Tiles::new(pass.clone(), images.clone()));
        }
        // The pixels follow the inputs at once, and must not stand under an older question.
        if context.results.is_current() {
            context.sheet().extend(self.figure.clone());
        }
        note(ui, "One screen pixel for each of the model's, after resizing and masking.");
        let widest = images.iter().flatten().map(|tile| tile.width()).max().unwrap_or(1) as f32 / ui.pixels_per_point();
        let fitting = (ui.available_width() / widest.max(LABEL_WIDTH)) as usize;
        let per_line = if images.iter().all(|tiles| tiles.len() == 1) { fitting.max(1) } else { 1 };
        ScrollArea::horizontal().show(ui, |ui| {
            for first in (0..images.len()).step_by(per_line) {
                ui.horizontal_top(|ui| {
                    for (place, tiles) in images.iter().enumerate().skip(first).take(per_line) {
                        let image = pass.views[place].image;
                        let tokens = plan.image_tokens[image];
                        for (index, tile) in tiles.iter().enumerate() {
                            let name = Tiles::name(image, index, tiles.len());
                            ui.vertical(|ui| {
                                let (width, height) = tile.dimensions();
                                ui.label(format!("{name}: {width}×{height}; the image is {tokens} tokens"));
                                named(self.tile(ui, (place, index), tile), Role::Image, format!("Pixels of {name}"));
                            });
                        }
                    }
                });
            }
        });
    }

    fn tile(&mut self, ui: &mut Ui, key: (usize, usize), tile: &RgbImage) -> egui::Response {
        let scale = ui.pixels_per_point().recip();
        let (rect, response) =
            ui.allocate_exact_size(vec2(tile.width() as f32, tile.height() as f32) * scale, Sense::hover());
        if ui.is_rect_visible(rect) {
            let whole = self.textures.entry(key).or_insert_with(|| TileTexture::new(ui.ctx(), tile));
            for (offset, texture) in &whole.pieces {
                let place = Rect::from_min_size(rect.min + *offset * scale, texture.resolution_vec2() * scale);
                ui.painter().image(texture.id(), place, FULL_TEXTURE, Color32::WHITE);
            }
        }
        response
    }
}
