//! A small struct or function for each panel.

mod answers;
mod attention;
mod attribution;
mod chain;
mod controls;
mod data_rows;
mod data_set;
mod distribution;
mod images;
mod layout;
mod leakage;
mod matrix;
mod pinned;
mod pixels;
mod save;
mod settings;
mod sidebar;
mod sliders;
mod status;
mod sweep;
mod synthesis;
mod tab;
mod top_bar;
mod widgets;

pub use layout::Views;
pub use tab::Tab;
pub use widgets::install_style;
