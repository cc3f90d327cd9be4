//! A small struct or function for each panel.

mod answers;
mod attention;
mod attribution;
mod chain;
mod controls;
mod data_rows;
mod data_set;
mod distribution;
mod finding;
mod heat;
mod images;
mod layout;
mod leak_scale;
mod leakage;
mod matrix;
mod pinned;
mod pixels;
mod save;
mod scan;
mod settings;
mod sidebar;
mod sliders;
mod status;
mod sweep;
mod synthesis;
mod tab;
mod tokens;
mod top_bar;
mod trace;
mod trace_lens;
mod trace_map;
mod trace_region;
mod widgets;

pub use layout::Views;
pub use tab::Tab;
pub use widgets::install_style;
