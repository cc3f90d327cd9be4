//! Heat on a photo. The photo is grey and the scale runs from dark to bright, so that it shows on any.

use super::widgets::{FULL_TEXTURE, colour, size_within};
use crate::method::Masking;
use crate::picture::Picture;
use crate::report::image_colour;
use crate::ui::state::State;
use crate::ui::textures::Look;
use egui::{Color32, Rect, Response, Sense, StrokeKind, Ui, Vec2, vec2};

/// Van der Walt and Smith's viridis, at five even steps.
const STOPS: [[u8; 3]; 5] = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
const OPACITY: f32 = 0.62;

/// For a value from 0 to 1. It is translucent, to go over the photo.
pub fn heat_colour(value: f32) -> Color32 {
    let place = value.clamp(0.0, 1.0) * (STOPS.len() - 1) as f32;
    let below = (place as usize).min(STOPS.len() - 2);
    colour(STOPS[below]).lerp_to_gamma(colour(STOPS[below + 1]), place - below as f32).gamma_multiply(OPACITY)
}

/// The grey photo of image `index`, as large as fits in `room`.
pub fn backdrop(
    ui: &mut Ui,
    state: &mut State,
    room: Vec2,
    picture: &Picture,
    index: usize,
    masking: Option<Masking>,
) -> Response {
    let (frame, response) = ui.allocate_exact_size(size_within(picture, room), Sense::hover());
    if ui.is_rect_visible(frame) {
        let texture = state.thumbnails.get(ui.ctx(), picture, Look { masking, is_large: true, is_grey: true });
        ui.painter().image(texture.id(), frame, FULL_TEXTURE, Color32::WHITE);
        ui.painter().rect_stroke(frame, 0.0, (2.0, colour(image_colour(index))), StrokeKind::Outside);
    }
    response
}

pub fn legend(ui: &mut Ui, low: &str, high: &str) {
    const STEPS: usize = 32;
    ui.horizontal(|ui| {
        ui.small(low);
        let (bar, _) = ui.allocate_exact_size(vec2(96.0, 11.0), Sense::hover());
        let size = vec2(bar.width() / STEPS as f32, bar.height());
        for step in 0..STEPS {
            let fill = Color32::from_gray(128).blend(heat_colour(step as f32 / (STEPS - 1) as f32));
            ui.painter().rect_filled(Rect::from_min_size(bar.min + vec2(size.x * step as f32, 0.0), size), 0.0, fill);
        }
        ui.small(high);
    });
}
