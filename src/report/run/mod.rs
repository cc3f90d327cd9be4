//! A run in other programs' formats. Users' text stays text in all of them.

mod command;
mod export;
mod figure;
mod html;
mod json;
mod marked;
mod markup;
mod number;
mod table;
mod trace_json;

pub use command::command_line;
pub use export::{EXPORT_FORMATS, ExportOptions, export};
pub use json::{add_system, chain_json, comparison_json, leak_json, probe_json, settings_json};
pub use marked::with_sources;
pub use markup::{data_url, render_page};
pub use table::spreadsheet_text;
pub use trace_json::trace_json;
