//! The look of the window, and small pieces that several views use.

use crate::method::Masking;
use crate::picture::Picture;
use crate::report::image_colour;
use crate::service::Missing;
use crate::ui::files::{Task, typed_paths};
use crate::ui::state::State;
use crate::ui::textures::Look;
use egui::text::LayoutJob;
use egui::{
    Align, Align2, Color32, Context, FontId, Rect, Response, RichText, Role, Sense, StrokeKind, TextFormat, TextStyle,
    Theme, Ui, Vec2, WidgetInfo, pos2, vec2,
};
use std::path::Path;

const NAME_WIDTH: f32 = 76.0;

pub fn install_style(context: &Context) {
    // The bundled monospace font has the arrows and symbols that the proportional one lacks.
    let mut fonts = egui::FontDefinitions::default();
    fonts.families.entry(egui::FontFamily::Proportional).or_default().push("Hack".into());
    context.set_fonts(fonts);
    for (theme, text, weak) in [(Theme::Dark, 220, 160), (Theme::Light, 20, 90)] {
        context.style_mut_of(theme, |style| {
            style.visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(text);
            style.visuals.widgets.inactive.fg_stroke.color = Color32::from_gray(text);
            style.visuals.weak_text_color = Some(Color32::from_gray(weak));
            style.text_styles.insert(TextStyle::Small, FontId::proportional(11.5));
            style.text_styles.insert(TextStyle::Heading, FontId::proportional(16.0));
            style.spacing.item_spacing.y = 5.0;
            style.interaction.tooltip_delay = 0.2;
        });
    }
    context.style_mut_of(Theme::Light, |style| {
        style.visuals.warn_fg_color = Color32::from_rgb(160, 80, 0);
        style.visuals.error_fg_color = Color32::from_rgb(190, 20, 20);
    });
}

pub fn colour([red, green, blue]: [u8; 3]) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

/// Black or white, whichever reads better on `background`.
pub fn ink_on(background: Color32) -> Color32 {
    if background.intensity() > 0.5 { Color32::BLACK } else { Color32::WHITE }
}

/// A name such as `f_noise`, with its subscript lowered.
pub fn symbol(ui: &Ui, name: &str) -> LayoutJob {
    let (base, index) = name.split_once('_').unwrap_or((name, ""));
    let mut job = LayoutJob::default();
    for (text, size, valign) in [(base, 14.0, Align::TOP), (index, 11.0, Align::BOTTOM)] {
        let line_height = Some(if size > 12.0 { 18.0 } else { 12.0 });
        job.append(
            text,
            0.0,
            TextFormat {
                valign,
                line_height,
                ..TextFormat::simple(FontId::proportional(size), ui.visuals().text_color())
            },
        );
    }
    job
}

/// In the body's font.
pub fn text_width(ui: &Ui, text: &str) -> f32 {
    ui.painter().layout_no_wrap(text.into(), TextStyle::Body.resolve(ui.style()), Color32::PLACEHOLDER).size().x
}

/// Room for the longest of `names` before a bar or a scale.
pub fn name_width<'a>(ui: &Ui, names: impl IntoIterator<Item = &'a String>) -> f32 {
    names.into_iter().map(|name| text_width(ui, name) + 6.0).fold(NAME_WIDTH, f32::max)
}

pub fn named_row(ui: &mut Ui, name: &str, content: impl FnOnce(&mut Ui)) {
    ui.horizontal_top(|ui| {
        ui.allocate_ui_with_layout(vec2(NAME_WIDTH, 22.0), egui::Layout::left_to_right(egui::Align::Center), |ui| {
            ui.set_min_width(NAME_WIDTH);
            ui.strong(name);
        });
        ui.vertical(content);
    });
}

pub fn note(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.add(egui::Label::new(RichText::new(text).small().weak()).wrap())
}

pub fn warning(ui: &mut Ui, text: impl Into<String>) {
    ui.add(egui::Label::new(RichText::new(text).color(ui.visuals().warn_fg_color)).wrap());
}

/// Gives a painted or wordless widget its name for screen readers.
pub fn named(response: Response, role: Role, name: impl ToString) -> Response {
    response.widget_info(|| WidgetInfo::labeled(role, response.enabled(), name.to_string()));
    response
}

/// Names a text field that has no label beside it.
pub fn field(ui: &mut Ui, edit: egui::TextEdit, name: &str) -> Response {
    let response = ui.add(edit);
    ui.ctx().accesskit_node_builder(response.id, |node| node.set_label(name));
    response
}

pub fn was_entered(ui: &Ui, field: &Response) -> bool {
    field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter))
}

/// Gives the path that was typed, when Enter is pressed.
pub fn path_field(ui: &mut Ui, text: &mut String, hint: &str, name: &str) -> Option<std::path::PathBuf> {
    let typed = field(ui, egui::TextEdit::singleline(text).hint_text(hint).desired_width(330.0), name);
    was_entered(ui, &typed).then(|| typed_paths(text).pop()).flatten()
}

/// One row of `options` to choose from. Returns whether the choice changed.
pub fn choice<T: PartialEq + Copy>(ui: &mut Ui, value: &mut T, options: &[T], name: impl Fn(T) -> String) -> bool {
    let before = *value;
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        options.iter().for_each(|&option| _ = ui.selectable_value(value, option, name(option)));
    });
    *value != before
}

pub fn size_within(picture: &Picture, room: Vec2) -> Vec2 {
    let size = vec2(picture.thumbnail.width() as f32, picture.thumbnail.height() as f32);
    (size * (room / size).min_elem()).max(Vec2::splat(5.0))
}

/// Paints the image file at `path` within `rect`, once the files' thread has read it.
pub fn paint_preview(ui: &Ui, state: &mut State, rect: Rect, path: &Path) {
    const MAX_PREVIEWS: usize = 256;
    match state.previews.get(path) {
        Some(Some(texture)) => {
            let size = texture.resolution_vec2();
            let rect = Rect::from_center_size(rect.center(), size * (rect.size() / size).min_elem());
            ui.painter().image(texture.id(), rect, FULL_TEXTURE, Color32::WHITE);
        }
        Some(None) => _ = ui.painter().rect_filled(rect, 2.0, ui.visuals().widgets.inactive.bg_fill),
        None => {
            if state.previews.len() >= MAX_PREVIEWS {
                state.previews.clear();
            }
            state.previews.insert(path.to_owned(), None);
            state.files.send(Task::Preview(path.to_owned()));
        }
    }
}

/// Paints a picture within `rect`, framed in the colour of image `index`. Returns where it went.
pub fn paint_picture(
    ui: &Ui,
    state: &mut State,
    rect: Rect,
    picture: &Picture,
    index: usize,
    masking: Option<Masking>,
) -> Rect {
    let rect = Rect::from_center_size(rect.center(), size_within(picture, rect.size()));
    if ui.is_rect_visible(rect) {
        let is_large = rect.size().max_elem() * ui.pixels_per_point() > 80.0
            && (masking.is_none() || rect.size().max_elem() > 100.0);
        let texture = state.thumbnails.get(ui.ctx(), picture, Look { masking, is_large, is_grey: false });
        ui.painter().image(texture.id(), rect, FULL_TEXTURE, Color32::WHITE);
        ui.painter().rect_stroke(
            rect,
            0.0,
            (if masking.is_some() { 1.0 } else { 2.0 }, colour(image_colour(index))),
            StrokeKind::Inside,
        );
    }
    rect
}

pub const FULL_TEXTURE: Rect = Rect { min: pos2(0.0, 0.0), max: pos2(1.0, 1.0) };

/// A thumbnail with its number.
pub fn thumbnail(ui: &mut Ui, state: &mut State, size: Vec2, picture: &Picture, index: usize) -> Response {
    let (rect, response) = ui.allocate_exact_size(size, Sense::hover());
    let corner = paint_picture(ui, state, rect, picture, index, None).min;
    let badge = Rect::from_min_size(corner, Vec2::splat(16.0));
    let fill = colour(image_colour(index));
    ui.painter().rect_filled(badge, 0.0, fill);
    ui.painter().text(badge.center(), Align2::CENTER_CENTER, index + 1, FontId::proportional(12.0), ink_on(fill));
    named(response, Role::Image, format!("Image {}: {}", index + 1, picture.name))
}

/// A clickable cell of a heat map. Without a `fill` it has no value yet.
pub fn cell(ui: &mut Ui, size: Vec2, fill: Option<Color32>, text: &str, is_current: bool, name: String) -> Response {
    let (rect, response) = ui.allocate_exact_size(size, Sense::click());
    let fill = fill.unwrap_or(ui.visuals().widgets.inactive.weak_bg_fill.gamma_multiply(0.4));
    ui.painter().rect_filled(rect, 2.0, fill);
    ui.painter().text(rect.center(), Align2::CENTER_CENTER, text, FontId::proportional(12.5), ink_on(fill));
    if is_current || response.hovered() || response.has_focus() {
        ui.painter().rect_stroke(rect, 2.0, (2.0, ui.visuals().strong_text_color()), StrokeKind::Inside);
    }
    named(response, Role::Button, name)
}

/// Blue below zero and orange above, for values from −1 to 1.
pub fn diverging(value: f32) -> Color32 {
    let end = if value < 0.0 { Color32::from_rgb(33, 102, 172) } else { Color32::from_rgb(204, 85, 0) };
    Color32::from_gray(236).lerp_to_gamma(end, value.abs().min(1.0))
}

/// Stands in for a result that is not there: its failure, a wait, or the way to get it.
pub fn missing(ui: &mut Ui, state: &mut State, why: Missing, what: &str) {
    match why {
        Missing::Failed(message) => warning(ui, format!("Cannot compute {what}: {message}")),
        _ if state.live => _ = ui.weak(format!("Computing {what}…")),
        _ if ui.button(format!("Run the model to compute {what}")).clicked() => state.run(),
        _ => {}
    }
}
