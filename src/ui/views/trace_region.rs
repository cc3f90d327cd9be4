//! Which part of an image carries the traced word.

use super::heat::{backdrop, heat_colour, legend};
use super::widgets::{choice, missing, named, note};
use crate::analysis::{Comparison, Part, SOURCE_NATS, Side, Word};
use crate::ui::state::State;
use egui::{Align2, Color32, ComboBox, FontId, Rect, Role, Sense, Ui, vec2};
use strum::VariantArray;

const HEIGHT: f32 = 196.0;

#[derive(Debug, Clone, Copy, Default, PartialEq, strum::Display, VariantArray)]
enum Test {
    #[default]
    #[strum(to_string = "keep one block")]
    Keep,
    #[strum(to_string = "cut one block")]
    Cut,
}

impl Test {
    fn verb(self) -> &'static str {
        match self {
            Self::Keep => "gives back",
            Self::Cut => "costs",
        }
    }

    fn explanation(self) -> &'static str {
        match self {
            Self::Keep => "What each block gives back to the word when all the others are cut from the reply.",
            Self::Cut => {
                "What cutting each block from the reply costs the word. It is little where others can stand in."
            }
        }
    }
}

#[derive(Default)]
pub struct RegionView {
    test: Test,
    /// The image that the user chose, and the word for which.
    chosen: Option<(usize, (Side, usize))>,
}

impl RegionView {
    /// The word's own image, unless the user picks another.
    fn pick_image(&mut self, ui: &mut Ui, side: Side, word: &Word, images: usize) -> usize {
        let place = (side, word.key_token);
        self.chosen.take_if(|(image, own)| *own != place || *image >= images);
        let mut image = self.chosen.map_or(word.strongest_image, |(image, _)| image);
        let label = ui.strong("Which part of");
        let picker = ComboBox::from_id_salt("region").width(70.0);
        if picker
            .show_index(ui, &mut image, images, |image| format!("image {}", image + 1))
            .labelled_by(label.id)
            .changed()
        {
            self.chosen = Some((image, place));
        }
        image
    }

    pub fn show(&mut self, ui: &mut Ui, state: &mut State, comparison: &Comparison, side: Side, word: &Word) {
        let pictures = &comparison.request.pictures;
        let heading = ui.horizontal(|ui| {
            let image = self.pick_image(ui, side, word, pictures.len());
            choice(ui, &mut self.test, Test::VARIANTS, |test| test.to_string());
            image
        });
        let image = heading.inner;
        let trace = match state.trace(comparison, side, Part::Regions(image)) {
            Ok(trace) => trace,
            Err(why) => return missing(ui, state, why, "the regions"),
        };
        let blocks = trace.regions_of(image).into_iter().flat_map(|regions| &regions.blocks);
        let token = word.key_token;
        let nats_by_region: Vec<_> = match self.test {
            Test::Keep => blocks.map(|block| (block.region, block.alone[token])).collect(),
            Test::Cut => blocks.map(|block| (block.region, -block.change[token])).collect(),
        };
        // A picture in which no block matters stays dark.
        let scale = nats_by_region.iter().map(|(_, nats)| *nats).fold(SOURCE_NATS, f32::max);
        let photo = backdrop(ui, state, vec2(ui.available_width() - 8.0, HEIGHT), &pictures[image], image, None).rect;
        let verb = self.test.verb();
        for (index, ([left, top, right, bottom], nats)) in nats_by_region.into_iter().enumerate() {
            let rect = Rect::from_min_max(photo.lerp_inside([left, top]), photo.lerp_inside([right, bottom]));
            let heat = nats / scale;
            ui.painter().rect_filled(rect, 0.0, heat_colour(heat));
            if heat >= 0.2 && rect.width() > 26.0 {
                let ink = if heat > 0.6 { Color32::BLACK } else { Color32::WHITE };
                ui.painter().text(
                    rect.center(),
                    Align2::CENTER_CENTER,
                    format!("{nats:.1}"),
                    FontId::proportional(14.0),
                    ink,
                );
            }
            let name = format!("Block {} of image {} {verb} {nats:.2} nats", index + 1, image + 1);
            named(ui.interact(rect, ui.scope_id().with(index), Sense::hover()), Role::Label, &name)
                .on_hover_text(&name);
        }
        legend(ui, "nothing", &format!("{verb} {scale:.1} nats"));
        note(ui, self.test.explanation());
    }
}
