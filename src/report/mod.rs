//! Figures, tables and HTML.

mod colours;
mod run;
mod scores;

pub use colours::{image_colour, pass_colour};
pub use run::{EXPORT_FORMATS, ExportOptions, chain_json, command_line, comparison_json, export, probe_json};
pub use scores::{Report, Table};
