//! Figures, tables and HTML.

mod colours;
mod run;
mod scan;
mod scores;

pub use colours::{image_colour, pass_colour};
pub use run::{
    EXPORT_FORMATS, ExportOptions, add_system, chain_json, command_line, comparison_json, export, probe_json,
    settings_json, trace_json, with_sources,
};
pub use scores::{Report, Table};
