//! Widgets, and the painting of charts and photos.

mod drawn;
mod paint;
mod sheet;
mod textures;
mod widgets;

pub use drawn::{Drawn, dimmed, draw, present, present_figure, print_preview, thumbnail};
pub use paint::fitted;
pub use sheet::Sheet;
pub use textures::{Thumbnails, TileTexture, preview};
pub use widgets::{
    FULL_TEXTURE, choice, field, in_drawing_order, install_style, labelled_number, line_field, menu_entry,
    menu_entry_if, missing, named, named_button, note, pager, path_entered, path_field, quoting_label, shortcut,
    text_job, text_width, warning, was_entered, with_hint,
};
