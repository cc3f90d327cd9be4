//! The kinds of control, each with a shape of its own. A tab is underlined, a toggle sits in a grey track, and a
//! button has an outline, or a solid fill if it is the next thing to do.

use super::theme::{CONTROL_HEIGHT, GAP, RADIUS, colour, font, palette};
use super::widgets::{named, with_hint};
use crate::figure::Style;
use egui::containers::menu::MenuButton;
use egui::{
    Button, CornerRadius, Rect, Response, RichText, Role, Sense, StrokeKind, TextStyle, TextWrapMode, Ui, WidgetInfo,
    WidgetText, vec2,
};

const PADDING: f32 = 9.0;

/// A selectable text, over what `paint` puts behind it.
fn selectable(
    ui: &mut Ui,
    text: WidgetText,
    is_selected: bool,
    height: f32,
    paint: impl FnOnce(&Ui, Rect, &Response),
) -> Response {
    let galley = text.into_galley(ui, Some(TextWrapMode::Extend), f32::INFINITY, TextStyle::Button);
    let (rect, response) = ui.allocate_exact_size(vec2(galley.size().x + 2.0 * PADDING, height), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Button, ui.is_enabled(), is_selected, galley.text()));
    paint(ui, rect, &response);
    let palette = palette(ui);
    let ink = if is_selected || response.hovered() { palette.strong } else { palette.weak };
    ui.painter().galley(rect.center() - galley.size() / 2.0, galley, colour(ink));
    if response.has_focus() {
        ui.painter().rect_stroke(rect, RADIUS, (1.5, colour(palette.strong)), StrokeKind::Inside);
    }
    response
}

/// Leads to another view.
pub fn tab(ui: &mut Ui, name: &str, is_open: bool) -> Response {
    selectable(ui, name.into(), is_open, CONTROL_HEIGHT + GAP, |ui, rect, response| {
        let palette = palette(ui);
        if is_open || response.hovered() {
            let line = colour(if is_open { palette.strong } else { palette.edge });
            ui.painter().rect_filled(rect.with_min_y(rect.bottom() - 2.0).shrink2(vec2(GAP, 0.0)), 0.0, line);
        }
    })
}

/// Toggles side by side, each a text with whether it is on. In a wrapping row, they wrap with it.
pub fn toggles(ui: &mut Ui, options: impl IntoIterator<Item = (impl Into<WidgetText>, bool)>) -> Vec<Response> {
    let options = Vec::from_iter(options);
    let last = options.len().saturating_sub(1);
    let spacing = ui.spacing().item_spacing.x;
    let mut responses = Vec::new();
    for (place, (text, is_on)) in options.into_iter().enumerate() {
        ui.spacing_mut().item_spacing.x = if place == last { spacing } else { 0.0 };
        let [left, right] = [place == 0, place == last].map(|is_end| if is_end { u8::MAX } else { 0 });
        responses.push(selectable(ui, text.into(), is_on, CONTROL_HEIGHT, |ui, rect, _| {
            let (palette, painter) = (palette(ui), ui.painter());
            painter.rect_filled(
                rect,
                CornerRadius { nw: left, sw: left, ne: right, se: right },
                colour(palette.control),
            );
            if is_on {
                let outline = (1.0, colour(palette.weak));
                painter.rect(rect.shrink(1.0), u8::MAX, colour(palette.paper), outline, StrokeKind::Inside);
            }
        }));
    }
    responses
}

/// Toggles of which one is on. Returns whether the choice changed.
pub fn choice<T: PartialEq + Copy>(ui: &mut Ui, value: &mut T, options: &[T], name: impl Fn(T) -> String) -> bool {
    let before = *value;
    let mut choose = |ui: &mut Ui| {
        let responses = toggles(ui, options.iter().map(|&option| (name(option), option == before)));
        if let Some(place) = responses.iter().position(Response::clicked) {
            *value = options[place];
        }
    };
    if ui.layout().is_horizontal() {
        choose(ui)
    } else {
        ui.horizontal_wrapped(choose).inner
    }
    *value != before
}

/// The button for the next thing to do.
pub fn main_button(ui: &Ui, text: &str) -> Button<'static> {
    let palette = palette(ui);
    let text = RichText::new(text).font(font(Style::BOLD.size, true)).color(colour(palette.paper));
    Button::new(text).fill(colour(palette.text))
}

/// A button of a bar or a row, which has no outline until the pointer is on it.
pub fn quiet(text: impl Into<WidgetText>) -> Button<'static> {
    Button::new(text.into()).frame_when_inactive(false)
}

/// A quiet button that shows only `glyph`.
pub fn icon_button(ui: &mut Ui, glyph: &str, name: &str, is_enabled: bool) -> Response {
    let button = ui.add_enabled(is_enabled, quiet(glyph).min_size(vec2(CONTROL_HEIGHT, CONTROL_HEIGHT)).small());
    with_hint(named(button, Role::Button, name), name)
}

/// A button that opens a menu.
pub fn menu(text: &str) -> MenuButton<'static> {
    MenuButton::from_button(Button::new(format!("{text} ▾")))
}

/// A question mark that explains something to the pointer and to the keyboard.
pub fn help(ui: &mut Ui, text: &str) {
    let (rect, response) = ui.allocate_exact_size(vec2(16.0, CONTROL_HEIGHT), Sense::click());
    let palette = palette(ui);
    ui.painter().circle_filled(rect.center(), 7.0, colour(palette.control));
    let sign = font(Style::SMALL.size, true);
    ui.painter().text(rect.center(), egui::Align2::CENTER_CENTER, "?", sign, colour(palette.strong));
    with_hint(named(response, Role::Button, text), text);
}
