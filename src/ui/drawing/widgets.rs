//! The look of the window, and small pieces that several views use.

use crate::figure::{Canvas, FALLBACK_FONTS, Palette, SUBSCRIPT_SCALE, Style};
use crate::service::Missing;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::disk::typed_paths;
use egui::text::LayoutJob;
use egui::{
    Align, Button, Color32, Context, FontFamily, FontId, Pos2, Rect, Response, RichText, Role, TextFormat, TextStyle,
    Theme, Ui, WidgetInfo, pos2,
};

const BOLD: &str = "bold";
pub const FULL_TEXTURE: Rect = Rect { min: pos2(0.0, 0.0), max: pos2(1.0, 1.0) };

pub fn install_style(context: &Context) {
    // The bundled monospace font has the arrows and symbols that the proportional one lacks.
    let mut fonts = egui::FontDefinitions::default();
    let regular = fonts.families.entry(FontFamily::Proportional).or_default();
    regular.push("Hack".into());
    for (family, bytes) in FALLBACK_FONTS {
        regular.push(family.into());
        fonts.font_data.insert(family.into(), egui::FontData::from_static(bytes).into());
    }
    let bold = [BOLD.into()].into_iter().chain(regular.clone()).collect();
    fonts.families.insert(FontFamily::Name(BOLD.into()), bold);
    fonts.font_data.insert(BOLD.into(), egui::FontData::from_static(notosans::BOLD_TTF).into());
    context.set_fonts(fonts);
    for (theme, text, weak) in [(Theme::Dark, 220, 160), (Theme::Light, 20, 90)] {
        context.style_mut_of(theme, |style| {
            style.visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(text);
            style.visuals.widgets.inactive.fg_stroke.color = Color32::from_gray(text);
            style.visuals.weak_text_color = Some(Color32::from_gray(weak));
            style.text_styles.insert(TextStyle::Small, FontId::proportional(11.5));
            style.text_styles.insert(TextStyle::Heading, FontId::proportional(16.0));
            style.spacing.item_spacing.y = 5.0;
            style.spacing.scroll = egui::style::ScrollStyle::solid();
            style.spacing.scroll.foreground_color = true;
            style.interaction.tooltip_delay = 0.2;
        });
    }
    context.style_mut_of(Theme::Light, |style| {
        style.visuals.warn_fg_color = Color32::from_rgb(160, 80, 0);
        style.visuals.hyperlink_color = Color32::from_rgb(0, 90, 170);
        style.visuals.error_fg_color = Color32::from_rgb(190, 20, 20);
    });
}

pub fn colour([red, green, blue]: [u8; 3]) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

pub fn font(size: f32, is_bold: bool) -> FontId {
    FontId::new(size, if is_bold { FontFamily::Name(BOLD.into()) } else { FontFamily::Proportional })
}

/// Lays out text with its subscripts lowered.
pub fn text_job(text: &str, style: Style, ink: Color32) -> LayoutJob {
    let mut job = LayoutJob::default();
    for (run, is_subscript) in style.runs(text) {
        let (scale, height, valign) =
            if is_subscript { (SUBSCRIPT_SCALE, 0.85, Align::BOTTOM) } else { (1.0, 1.25, Align::TOP) };
        let format = TextFormat::simple(font(scale * style.size, style.is_bold), ink);
        job.append(run, 0.0, TextFormat { valign, line_height: Some(height * style.size), ..format });
    }
    job
}

/// The text's width in the body's font.
pub fn text_width(ui: &Ui, text: &str) -> f32 {
    ui.painter().layout_no_wrap(text.into(), TextStyle::Body.resolve(ui.style()), Color32::PLACEHOLDER).size().x
}

/// `keys` with the modifier that this system uses for commands.
pub fn shortcut(ui: &Ui, keys: &str) -> String {
    format!("{}+{keys}", if ui.ctx().os().is_mac() { "Cmd" } else { "Ctrl" })
}

/// egui sets Hebrew and Arabic words from left to right, so its own widgets get them reordered.
pub fn in_drawing_order(ui: &Ui, text: &str, style: &TextStyle, width: f32) -> String {
    let font = style.resolve(ui.style());
    let measure =
        |text: &str, _, _| ui.painter().layout_no_wrap(text.into(), font.clone(), Color32::PLACEHOLDER).size().x;
    Canvas::new(Pos2::ZERO, width, Palette::PRINT, &measure).in_drawing_order(text, Style::BODY)
}

/// A wrapped label that may quote a user or a model.
pub fn quoting_label(ui: &mut Ui, text: &str, style: TextStyle, ink: Color32) -> Response {
    let drawn = RichText::new(in_drawing_order(ui, text, &style, ui.max_rect().width())).text_style(style);
    ui.add(egui::Label::new(drawn.color(ink)).wrap())
}

/// A tooltip that may quote a user or a model.
pub fn with_hint(response: Response, hint: &str) -> Response {
    response.on_hover_ui(|ui| {
        ui.set_max_width(ui.spacing().tooltip_width);
        quoting_label(ui, hint, TextStyle::Body, ui.visuals().text_color());
    })
}

pub fn note(ui: &mut Ui, text: impl Into<String>) -> Response {
    quoting_label(ui, &text.into(), TextStyle::Small, ui.visuals().weak_text_color())
}

pub fn warning(ui: &mut Ui, text: impl Into<String>) {
    quoting_label(ui, &text.into(), TextStyle::Body, ui.visuals().warn_fg_color);
}

/// Gives a painted or wordless widget its name for screen readers.
pub fn named(response: Response, role: Role, name: impl ToString) -> Response {
    response.widget_info(|| WidgetInfo::labeled(role, response.enabled(), name.to_string()));
    response
}

/// Whether it was chosen. egui closes a menu for the pointer only, and would leave it open for the keyboard.
pub fn menu_entry(ui: &mut Ui, entry: Button, help: &str) -> bool {
    let entry = ui.add(entry);
    let is_chosen = if help.is_empty() { entry } else { entry.on_hover_text(help) }.clicked();
    if is_chosen {
        ui.close();
    }
    is_chosen
}

pub fn menu_entry_if(ui: &mut Ui, is_enabled: bool, name: &str) -> bool {
    ui.add_enabled_ui(is_enabled, |ui| menu_entry(ui, Button::new(name), "")).inner
}

/// Names a text field that has no label beside it.
pub fn field(ui: &mut Ui, edit: egui::TextEdit, name: &str) -> Response {
    let response = ui.add(edit);
    ui.ctx().accesskit_node_builder(response.id, |node| node.set_label(name));
    response
}

/// A named field of one line.
pub fn line_field(ui: &mut Ui, text: &mut String, hint: &str, width: f32, name: &str) -> Response {
    field(ui, egui::TextEdit::singleline(text).hint_text(hint).desired_width(width), name)
}

/// A button whose short text needs a fuller `name` for screen readers.
pub fn named_button(ui: &mut Ui, text: &str, name: impl ToString) -> Response {
    named(ui.small_button(text), Role::Button, name)
}

/// A typed number counts once its field is left.
pub fn labelled_number(ui: &mut Ui, name: &str, help: &str, number: egui::DragValue) -> Response {
    let row = ui.horizontal(|ui| {
        let label = ui.label(name).on_hover_text(help);
        ui.add(number.update_while_editing(false)).labelled_by(label.id)
    });
    row.inner
}

pub fn was_entered(ui: &Ui, field: &Response) -> bool {
    field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter))
}

/// The field keeps its focus, so that a mistyped path can be mended at once.
pub fn path_entered(ui: &Ui, field: &Response) -> bool {
    let is_entered = was_entered(ui, field);
    if is_entered {
        field.request_focus();
    }
    is_entered
}

/// Gives the path that was typed, when Enter is pressed.
pub fn path_field(ui: &mut Ui, text: &mut String, hint: &str, name: &str) -> Option<std::path::PathBuf> {
    let typed = line_field(ui, text, hint, 330.0, name);
    path_entered(ui, &typed).then(|| typed_paths(text).pop()).flatten()
}

/// One row of `options` to choose from. Returns whether the choice changed.
pub fn choice<T: PartialEq + Copy>(ui: &mut Ui, value: &mut T, options: &[T], name: impl Fn(T) -> String) -> bool {
    let before = *value;
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        for &option in options {
            ui.selectable_value(value, option, name(option));
        }
    });
    *value != before
}

/// Gives the places of the `items` on the open page.
pub fn pager(ui: &mut Ui, page: &mut usize, items: usize, per_page: usize) -> std::ops::Range<usize> {
    let pages = items.div_ceil(per_page).max(1);
    *page = (*page).min(pages - 1);
    *page -= usize::from(ui.add_enabled(*page > 0, Button::new("Previous")).clicked());
    ui.label(format!("Page {} of {pages}", *page + 1));
    *page += usize::from(ui.add_enabled(*page + 1 < pages, Button::new("Next")).clicked());
    *page * per_page..items.min((*page + 1) * per_page)
}

/// Stands in for a result that is not there: its failure, a wait, or the way to get it.
pub fn missing(ui: &mut Ui, context: &ViewContext, why: Missing, what: &str) {
    match why {
        Missing::Failed(message) => warning(ui, format!("Cannot compute {what}: {message}")),
        _ if context.runner.is_live => _ = ui.weak(format!("Computing {what}…")),
        _ if ui.button(format!("Run the model to compute {what}")).clicked() => context.send(Command::Run),
        _ => {}
    }
}
