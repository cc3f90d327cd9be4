//! The window's fonts, spacing and greys. Type sizes and colours come from `figure`, which files share.

use crate::figure::{FALLBACK_FONTS, Palette, Rgb, Style};
use egui::style::{HandleShape, ScrollStyle, Selection, WidgetVisuals};
use egui::{Color32, Context, FontData, FontFamily, FontId, Stroke, TextStyle, Theme, Ui, Visuals, vec2};

/// Between things that belong together.
pub const GAP: f32 = 6.0;
/// Between groups, and around a panel.
pub const MARGIN: f32 = 12.0;
pub const CONTROL_HEIGHT: f32 = 22.0;
pub const RADIUS: u8 = 4;
const REGULAR: &str = "regular";
const BOLD: &str = "bold";

pub fn colour([red, green, blue]: Rgb) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

pub fn font(size: f32, is_bold: bool) -> FontId {
    FontId::new(size, if is_bold { FontFamily::Name(BOLD.into()) } else { FontFamily::Proportional })
}

pub fn palette(ui: &Ui) -> Palette {
    if ui.visuals().dark_mode { Palette::DARK } else { Palette::LIGHT }
}

fn install_fonts(context: &Context) {
    let mut fonts = egui::FontDefinitions::default();
    let own = [(REGULAR, notosans::REGULAR_TTF), (BOLD, notosans::BOLD_TTF)];
    fonts.font_data.extend(
        own.into_iter().chain(FALLBACK_FONTS).map(|(name, bytes)| (name.into(), FontData::from_static(bytes).into())),
    );
    let regular = fonts.families.entry(FontFamily::Proportional).or_default();
    // The bundled monospace font has the arrows and symbols that the others lack.
    regular.splice(..0, [REGULAR.into(), "Hack".into()]);
    regular.extend(FALLBACK_FONTS.map(|(family, _)| family.into()));
    let bold = [BOLD.into()].into_iter().chain(regular.clone()).collect();
    fonts.families.insert(FontFamily::Name(BOLD.into()), bold);
    context.set_fonts(fonts);
}

fn paint(visuals: &mut Visuals, palette: Palette) {
    let Palette { paper, panel, control, rule, edge, weak, text, strong } = palette;
    let widget = |fill: Rgb, outline: Rgb, ink: Rgb| WidgetVisuals {
        bg_fill: colour(control),
        weak_bg_fill: colour(fill),
        bg_stroke: Stroke::new(1.0, colour(outline)),
        corner_radius: RADIUS.into(),
        fg_stroke: Stroke::new(1.5, colour(ink)),
        expansion: 0.0,
    };
    visuals.widgets.noninteractive = widget(panel, rule, text);
    visuals.widgets.inactive = widget(paper, edge, text);
    visuals.widgets.hovered = widget(control, weak, strong);
    visuals.widgets.active = widget(control, strong, strong);
    visuals.widgets.open = widget(control, edge, strong);
    visuals.selection = Selection { bg_fill: colour(control), stroke: Stroke::new(1.0, colour(strong)) };
    visuals.weak_text_color = Some(colour(weak));
    (visuals.hyperlink_color, visuals.warn_fg_color, visuals.error_fg_color) = [colour(strong); 3].into();
    (visuals.panel_fill, visuals.faint_bg_color) = [colour(panel); 2].into();
    (visuals.window_fill, visuals.extreme_bg_color) = [colour(paper); 2].into();
    visuals.window_stroke = Stroke::new(1.0, colour(edge));
    visuals.text_cursor.stroke.color = colour(strong);
    visuals.handle_shape = HandleShape::Circle;
}

pub fn install_style(context: &Context) {
    install_fonts(context);
    for (theme, palette) in [(Theme::Dark, Palette::DARK), (Theme::Light, Palette::LIGHT)] {
        context.style_mut_of(theme, |style| {
            paint(&mut style.visuals, palette);
            let sizes = [
                (TextStyle::Small, Style::SMALL),
                (TextStyle::Body, Style::BODY),
                (TextStyle::Button, Style::BODY),
                (TextStyle::Heading, Style::HEADING),
            ];
            style.text_styles.extend(sizes.map(|(name, own)| (name, font(own.size, own.is_bold))));
            style.spacing.item_spacing = vec2(GAP, GAP);
            style.spacing.button_padding = vec2(8.0, 2.0);
            style.spacing.interact_size.y = CONTROL_HEIGHT;
            style.spacing.slider_rail_height = 5.0;
            style.spacing.scroll = ScrollStyle { bar_width: 5.0, ..ScrollStyle::solid() };
            style.interaction.tooltip_delay = 0.2;
        });
    }
}
