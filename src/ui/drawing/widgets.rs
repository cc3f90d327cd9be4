//! Small pieces that several views use: texts, fields and hints.

use super::theme::{GAP, MARGIN, colour, font, palette};
use crate::figure::{Canvas, Palette, SIGN_ROOM, SUBSCRIPT_SCALE, Style};
use crate::glossary::{Term, with_terms};
use crate::service::Missing;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::disk::typed_paths;
use egui::text::LayoutJob;
use egui::{
    Align, Align2, Button, Color32, Label, Pos2, Rect, Response, RichText, Role, Sense, TextFormat, TextStyle, Tooltip,
    Ui, WidgetInfo, pos2, vec2,
};

pub const FULL_TEXTURE: Rect = Rect { min: pos2(0.0, 0.0), max: pos2(1.0, 1.0) };

pub fn bold(text: impl Into<String>) -> RichText {
    RichText::new(text).font(font(Style::BOLD.size, true)).strong()
}

/// Lays out text with its subscripts lowered.
pub fn text_job(text: &str, style: Style, ink: Color32) -> LayoutJob {
    let mut job = LayoutJob::default();
    for (run, is_subscript) in style.runs(text) {
        let (scale, height, valign) =
            if is_subscript { (SUBSCRIPT_SCALE, 0.95, Align::BOTTOM) } else { (1.0, 1.36, Align::TOP) };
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
    Canvas::new(Pos2::ZERO, width, Palette::LIGHT, &measure).in_drawing_order(text, Style::BODY)
}

/// A wrapped label that may quote a user or a model.
pub fn quoting_label(ui: &mut Ui, text: &str, style: TextStyle, ink: Color32) -> Response {
    let drawn = RichText::new(in_drawing_order(ui, text, &style, ui.max_rect().width())).text_style(style);
    ui.add(egui::Label::new(drawn.color(ink)).wrap())
}

/// A tooltip that may quote a user or a model. It also shows while the keyboard is on its widget, and says what a nat is.
pub fn with_hint(response: Response, hint: &str) -> Response {
    let contents = |ui: &mut Ui| {
        ui.set_max_width(ui.spacing().tooltip_width);
        let lacks_the_unit = hint.contains(" nats") && !hint.contains(Term::Nat.explanation());
        let text = with_terms(hint, if lacks_the_unit { &[Term::Nat] } else { &[] });
        quoting_label(ui, &text, TextStyle::Body, ui.visuals().text_color());
    };
    if response.has_focus() && !response.hovered() {
        Tooltip::for_widget(&response).show(contents);
        return response;
    }
    response.on_hover_ui(contents)
}

pub fn note(ui: &mut Ui, text: impl Into<String>) -> Response {
    quoting_label(ui, &text.into(), TextStyle::Small, ui.visuals().weak_text_color())
}

/// A text after a mark that sets it apart without a colour.
pub fn warning(ui: &mut Ui, text: impl Into<String>) {
    let (text, palette) = (text.into(), palette(ui));
    let room = if ui.layout().main_wrap { ui.max_rect().width() } else { ui.available_width() };
    let drawn = in_drawing_order(ui, &text, &TextStyle::Body, room - SIGN_ROOM);
    let galley = ui.painter().layout(drawn, font(Style::BODY.size, false), colour(palette.strong), room - SIGN_ROOM);
    let (rect, response) = ui.allocate_exact_size(galley.size() + vec2(SIGN_ROOM, 0.0), Sense::hover());
    let sign = rect.min + vec2(7.0, Style::BODY.line_height() / 2.0);
    ui.painter().circle_filled(sign, 7.0, colour(palette.strong));
    ui.painter().text(sign, Align2::CENTER_CENTER, "!", font(Style::SMALL.size, true), colour(palette.paper));
    let words =
        egui::UiBuilder::new().max_rect(rect.with_min_x(rect.left() + SIGN_ROOM)).scope_id(response.id.with("words"));
    ui.new_child(words.layout(egui::Layout::top_down(Align::LEFT))).add(Label::new(galley));
}

/// Stands in a view that has nothing to show yet, and says what to do next.
pub fn empty_state(ui: &mut Ui, title: &str, next_step: &str) {
    ui.add_space(3.0 * MARGIN);
    ui.vertical_centered(|ui| {
        ui.set_max_width(ui.available_width().min(520.0));
        ui.add(Label::new(RichText::new(title).heading().strong()).wrap());
        ui.add(Label::new(next_step).wrap());
    });
    ui.add_space(GAP);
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
    let response = ui.add(edit.margin(vec2(GAP, 2.0)));
    ui.ctx().accesskit_node_builder(response.id, |node| node.set_label(name));
    response
}

/// A named field of one line.
pub fn line_field(ui: &mut Ui, text: &mut String, hint: &str, width: f32, name: &str) -> Response {
    field(ui, egui::TextEdit::singleline(text).hint_text(hint).desired_width(width), name)
}

/// A button whose short text needs a fuller `name` for screen readers.
pub fn named_button(ui: &mut Ui, text: &str, name: impl ToString) -> Response {
    named(ui.button(text), Role::Button, name)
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
