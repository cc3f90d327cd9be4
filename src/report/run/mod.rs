//! A run in other programs' formats. Users' text stays text in all of them.

mod command;
mod export;
mod figure;
mod html;
mod json;
mod markup;
mod table;

pub use command::command_line;
pub use export::{EXPORT_FORMATS, ExportOptions, export};
pub use json::{add_system, chain_json, comparison_json, probe_json, settings_json};
pub use table::spreadsheet_text;
