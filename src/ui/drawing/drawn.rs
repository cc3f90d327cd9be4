//! Puts charts on screen, with their names and hints, and on the sheet that Export writes.

use super::paint;
use super::widgets::{colour, font, named, with_hint};
use crate::figure::{Canvas, Chart, Figure, Palette, Photo, Spot, Target};
use crate::picture::Picture;
use crate::ui::context::ViewContext;
use egui::{Color32, Rect, Response, Role, Sense, StrokeKind, Ui, Vec2, vec2};

const STALE_OPACITY: f32 = 0.4;

/// The parts of a chart that can be clicked.
pub struct Drawn(pub Vec<(Target, Response)>);

impl Drawn {
    pub fn clicked(&self) -> Option<Target> {
        self.0.iter().find(|(_, response)| response.clicked()).map(|(target, _)| *target)
    }

    pub fn pointed_at(&self) -> Option<Target> {
        self.0.iter().find(|(_, response)| response.hovered() || response.has_focus()).map(|(target, _)| *target)
    }
}

fn palette(ui: &Ui) -> Palette {
    let rgb = |colour: Color32| [colour.r(), colour.g(), colour.b()];
    let visuals = ui.visuals();
    Palette {
        paper: rgb(visuals.panel_fill),
        text: rgb(visuals.text_color()),
        strong: rgb(visuals.strong_text_color()),
        weak: rgb(visuals.weak_text_color()),
        warning: rgb(visuals.warn_fg_color),
        link: rgb(visuals.hyperlink_color),
    }
}

/// Paints a chart at the cursor. Gives the room that it took, and its spots.
fn painted(
    ui: &mut Ui,
    context: &ViewContext,
    width: f32,
    palette: Palette,
    draw: impl FnOnce(&mut Canvas),
) -> (Response, Vec<Spot>) {
    let painter = ui.painter().clone();
    let measure = |text: &str, size, is_bold| {
        painter.layout_no_wrap(text.into(), font(size, is_bold), Color32::PLACEHOLDER).size().x
    };
    let corner = ui.cursor().min;
    let mut canvas = Canvas::new(corner, width, palette, &measure);
    canvas.in_sight = ui.clip_rect().y_range();
    draw(&mut canvas);
    let room = ui.allocate_rect(Rect::from_min_size(corner, vec2(width, canvas.y - corner.y)), Sense::hover());
    for (index, mark) in canvas.marks.iter().enumerate() {
        paint::mark(ui, context, &palette, room.id.with(("mark", index)), mark);
    }
    (room, canvas.spots)
}

fn show(ui: &mut Ui, context: &ViewContext, draw: impl FnOnce(&mut Canvas)) -> Drawn {
    let (room, spots) = painted(ui, context, ui.available_width(), palette(ui), draw);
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
            ui.painter().rect_stroke(rect, 0.0, (1.5, ui.visuals().hyperlink_color), StrokeKind::Inside);
        }
        targets.extend(target.map(|target| (target, response)));
    }
    Drawn(targets)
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
    let page = egui::Frame::new().fill(colour(Palette::PRINT.paper)).inner_margin(crate::figure::PAGE_MARGIN);
    page.show(ui, |ui| painted(ui, context, width, Palette::PRINT, |canvas| figure.draw(canvas)).0.rect.height()).inner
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
        painted(ui, context, size.x, palette(ui), numbered).0
    };
    let response = ui.allocate_ui_with_layout(size, egui::Layout::top_down(egui::Align::LEFT), draw).inner;
    named(response, Role::Image, photo.name())
}
