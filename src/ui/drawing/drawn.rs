//! Puts charts on screen, with their names and hints, and on the sheet that Export writes.

use super::paint;
use super::plots;
use super::theme::{colour, font, palette};
use super::widgets::{named, with_hint};
use crate::figure::{Canvas, Chart, Figure, Mark, Palette, Photo, Spot, Target};
use crate::picture::Picture;
use crate::ui::context::ViewContext;
use egui::{Color32, Rect, Response, Role, Sense, StrokeKind, Ui, Vec2, vec2};

const STALE_OPACITY: f32 = 0.4;

pub struct Drawn {
    /// The parts of a chart that can be clicked.
    pub targets: Vec<(Target, Response)>,
    /// The place across that was clicked in one of its plots.
    pub clicked_place: Option<f32>,
}

impl Drawn {
    pub fn clicked(&self) -> Option<Target> {
        self.targets.iter().find(|(_, response)| response.clicked()).map(|(target, _)| *target)
    }

    pub fn pointed_at(&self) -> Option<Target> {
        self.targets.iter().find(|(_, response)| response.hovered() || response.has_focus()).map(|(target, _)| *target)
    }
}

/// A chart on screen, before its spots are made into widgets.
struct Painted {
    room: Response,
    spots: Vec<Spot>,
    clicked_place: Option<f32>,
}

/// Paints a chart at the cursor. With `paper`, it looks as a file would.
fn painted(
    ui: &mut Ui,
    context: &ViewContext,
    width: f32,
    paper: Option<Palette>,
    draw: impl FnOnce(&mut Canvas),
) -> Painted {
    let (painter, palette) = (ui.painter().clone(), paper.unwrap_or(palette(ui)));
    let measure = |text: &str, size, is_bold| {
        painter.layout_no_wrap(text.into(), font(size, is_bold), Color32::PLACEHOLDER).size().x
    };
    let corner = ui.cursor().min;
    let mut canvas = Canvas::new(corner, width, palette, &measure);
    (canvas.in_sight, canvas.is_on_screen) = (ui.clip_rect().y_range(), paper.is_none());
    draw(&mut canvas);
    let room = ui.allocate_rect(Rect::from_min_size(corner, vec2(width, canvas.y - corner.y)), Sense::hover());
    let mut clicked_place = None;
    let marks = std::mem::take(&mut canvas.marks);
    let plots =
        marks.iter().filter_map(|mark| if let Mark::Axes(area, axes) = mark { Some((*area, axes)) } else { None });
    for (index, (area, axes)) in plots.enumerate().filter(|(_, (area, _))| area.intersects(painter.clip_rect())) {
        let handled = plots::with_axes(ui, &palette, room.id.with(("axes", index)), room.id, area, axes);
        axes.label_bars(&mut canvas, area, handled.shown);
        clicked_place = clicked_place.or(handled.clicked);
    }
    for (index, mark) in marks.iter().chain(&canvas.marks).enumerate() {
        paint::mark(ui, context, &palette, room.id.with(("mark", index)), mark);
    }
    Painted { room, spots: canvas.spots, clicked_place }
}

fn show(ui: &mut Ui, context: &ViewContext, draw: impl FnOnce(&mut Canvas)) -> Drawn {
    let Painted { room, spots, clicked_place } = painted(ui, context, ui.available_width(), None, draw);
    let mut targets = Vec::new();
    for (index, Spot { rect, name, hint, target }) in spots.into_iter().enumerate() {
        let (sense, role) = match target {
            None => (Sense::hover(), Role::Label),
            // The arrow keys walk an answer's tokens, so Tab need not.
            Some(Target::Token(_)) => (Sense::CLICK, Role::Button),
            Some(_) => (Sense::click(), Role::Button),
        };
        // Tokens come and go as an answer scrolls, and must keep their ids.
        let id = match target {
            Some(Target::Token(step)) => room.id.with(("token", step)),
            _ => room.id.with(index),
        };
        let response = named(ui.interact(rect, id, sense), role, name);
        let response = if hint.is_empty() { response } else { with_hint(response, &hint) };
        if target.is_some() && (response.hovered() || response.has_focus()) {
            ui.painter().rect_stroke(rect, 0.0, (1.5, ui.visuals().weak_text_color()), StrokeKind::Inside);
        }
        targets.extend(target.filter(|&target| target != Target::Help).map(|target| (target, response)));
    }
    Drawn { targets, clicked_place }
}

/// Draws a chart that Export leaves out.
pub fn draw(ui: &mut Ui, context: &ViewContext, chart: &dyn Chart) -> Drawn {
    show(ui, context, |canvas| chart.draw(canvas))
}

/// Draws a chart, and adds it to the view's figure as the panel `name`.
pub fn present(ui: &mut Ui, context: &ViewContext, name: &'static str, chart: impl Chart + 'static) -> Drawn {
    present_figure(ui, context, Figure::default().with(name, chart))
}

pub fn present_figure(ui: &mut Ui, context: &ViewContext, figure: Figure) -> Drawn {
    let drawn = show(ui, context, |canvas| figure.draw(canvas));
    context.sheet().extend(figure);
    drawn
}

/// Draws a figure as on paper, `width` points wide. Gives its height.
pub fn print_preview(ui: &mut Ui, context: &ViewContext, figure: &Figure, width: f32) -> f32 {
    let page = egui::Frame::new().fill(colour(Palette::LIGHT.paper)).inner_margin(crate::figure::PAGE_MARGIN);
    page.show(ui, |ui| {
        painted(ui, context, width, Some(Palette::LIGHT), |canvas| figure.draw(canvas)).room.rect.height()
    })
    .inner
}

/// Results that are out of date are faint, and Export warns of them.
pub fn dimmed<T>(ui: &mut Ui, context: &ViewContext, is_stale: bool, content: impl FnOnce(&mut Ui) -> T) -> T {
    context.sheet().is_stale |= is_stale;
    let scope = ui.scope(|ui| {
        ui.multiply_opacity(if is_stale { STALE_OPACITY } else { 1.0 });
        content(ui)
    });
    scope.inner
}

/// Draws a picture with its number beside it.
pub fn thumbnail(ui: &mut Ui, context: &ViewContext, size: Vec2, picture: &Picture, image: usize) -> Response {
    let photo = Photo::of(picture, image);
    let draw = |ui: &mut Ui| {
        let numbered = |canvas: &mut Canvas| {
            let room = canvas.take(size.y);
            canvas.numbered_photo(room, &photo);
        };
        painted(ui, context, size.x, None, numbered).room
    };
    let response = ui.allocate_ui_with_layout(size, egui::Layout::top_down(egui::Align::LEFT), draw).inner;
    named(response, Role::Image, photo.name())
}
