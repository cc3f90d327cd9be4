//! A run in other programs' formats. Users' text stays text in all of them.

mod chat_json;
mod export;
mod html;
mod json;
mod table;
mod trace_json;
mod verdict_json;

pub use chat_json::{fix_json, server_json};
pub use export::{ExportOptions, export};
pub use html::render_page;
pub use json::{
    add_system, chain_json, checked_json, comparison_json, leak_json, names, probe_json, question_json, run_json,
    settings_json, traced_json,
};
pub use trace_json::trace_json;
pub use verdict_json::numbered;
