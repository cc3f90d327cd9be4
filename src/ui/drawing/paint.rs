//! Paints a figure's marks in the window.

use super::plots;
use super::theme::{colour, font};
use super::widgets::{FULL_TEXTURE, text_job};
use crate::figure::{Mark, Marker, Palette, Photo, Source, Stroke};
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use egui::{Color32, Id, Rect, Shape, StrokeKind, TextureHandle, Ui, Vec2, vec2};
use std::path::Path;

/// `id` tells it from the other marks. A plot with axes is left to the caller, which needs what the pointer did to it.
pub fn mark(ui: &mut Ui, context: &ViewContext, palette: &Palette, id: Id, mark: &Mark) {
    let painter = ui.painter();
    let line = |Stroke { width, colour: ink, .. }: Stroke| egui::Stroke::new(width, colour(ink));
    match *mark {
        Mark::Fill(rect, fill) => _ = painter.rect_filled(rect, 0.0, colour(fill)),
        Mark::Pill(rect, fill) => _ = painter.rect_filled(rect, rect.height() / 2.0, colour(fill)),
        Mark::Frame(rect, stroke) => _ = painter.rect_stroke(rect, 0.0, line(stroke), StrokeKind::Inside),
        Mark::Line(ends, stroke) if stroke.is_dashed => {
            painter.extend(Shape::dashed_line(&ends, line(stroke), 4.0, 3.0))
        }
        Mark::Line(ends, stroke) => _ = painter.line_segment(ends, line(stroke)),
        Mark::Marker(at, marker @ Marker::Circle, fill) => _ = painter.circle_filled(at, marker.radius(), colour(fill)),
        Mark::Marker(at, marker @ Marker::Diamond, fill) => {
            let corners = [Vec2::UP, Vec2::RIGHT, Vec2::DOWN, Vec2::LEFT].map(|way| at + way * marker.radius());
            painter.add(Shape::convex_polygon(corners.into(), colour(fill), egui::Stroke::NONE));
        }
        Mark::Text { at, align, ref text, style } if ui.clip_rect().y_range().expand(style.size).contains(at.y) => {
            let ink = colour(palette.ink(style.tone));
            let galley = match style.has_symbols {
                true => painter.layout_job(text_job(text, style, ink)),
                false => painter.layout_no_wrap(text.clone(), font(style.size, style.is_bold), ink),
            };
            painter.galley(at - galley.size() * vec2(align.to_factor(), 0.5), galley, ink);
        }
        Mark::Photo(rect, ref own) if ui.is_rect_visible(rect) => photo(ui, context, rect, own),
        Mark::Plot { area, bounds, ref series } if ui.is_rect_visible(area) => {
            plots::inert(ui, id, area, bounds, series)
        }
        Mark::Text { .. } | Mark::Photo(..) | Mark::Plot { .. } | Mark::Axes(..) => {}
    }
}

fn photo(ui: &Ui, context: &ViewContext, rect: Rect, photo: &Photo) {
    match &photo.source {
        Source::Picture(picture) => {
            let edge = rect.size().max_elem();
            // Masks are made anew whenever λ moves, so small ones stay coarse.
            let is_large = edge * ui.pixels_per_point() > 80.0 && (photo.masking.is_none() || edge > 100.0);
            let texture = context.outbox.thumbnails.borrow_mut().get(ui.ctx(), picture, photo, is_large);
            ui.painter().image(texture.id(), rect, FULL_TEXTURE, Color32::WHITE);
        }
        Source::File(path) => match preview(context, path) {
            Some(texture) => fitted(ui, rect, &texture),
            None => _ = ui.painter().rect_filled(rect, 2.0, ui.visuals().widgets.inactive.bg_fill),
        },
    }
}

/// Paints the texture in the middle of `room`, as large as fits.
pub fn fitted(ui: &Ui, room: Rect, texture: &TextureHandle) {
    let size = texture.resolution_vec2();
    let rect = Rect::from_center_size(room.center(), size * (room.size() / size).min_elem());
    ui.painter().image(texture.id(), rect, FULL_TEXTURE, Color32::WHITE);
}

/// `None` until the files' thread has read it.
fn preview(context: &ViewContext, path: &Path) -> Option<TextureHandle> {
    let known = context.screen.previews.get(path);
    if known.is_none() {
        context.send(Command::ReadPreview(path.to_owned()));
    }
    known?.clone()
}
