//! The look of the window, its widgets, and the painting of charts and photos.

mod controls;
mod drawn;
mod paint;
mod plots;
mod sheet;
mod textures;
mod theme;
mod widgets;

pub use controls::{choice, help, icon_button, main_button, menu, quiet, tab, toggles};
pub use drawn::{Drawn, dimmed, draw, present, present_figure, print_preview, thumbnail};
pub use paint::fitted;
pub use sheet::Sheet;
pub use textures::{Thumbnails, TileTexture, enlargement, preview};
pub use theme::{CONTROL_HEIGHT, GAP, MARGIN, RADIUS, colour, install_style, palette};
pub use widgets::{
    FULL_TEXTURE, bold, empty_state, field, in_drawing_order, labelled_number, line_field, menu_entry, menu_entry_if,
    missing, named, named_button, note, pager, path_entered, path_field, quoting_label, shortcut, text_job, text_width,
    warning, was_entered, with_hint,
};
