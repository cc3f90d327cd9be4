//! The bars above and below, with their menus and dialogs.

pub mod figure_options;
pub mod file_menus;
pub mod model_menu;
pub mod place;
pub mod preferences;
pub mod save;
pub mod status;
pub mod tab;
pub mod top_bar;
