//! Figures, tables, commands and HTML.

mod command;
pub mod figures;
mod run;
mod scan;
mod scores;
mod studies_json;

pub use command::Command;
pub use run::{
    ExportOptions, add_system, chain_json, comparison_json, export, probe_json, settings_json, trace_json, with_sources,
};
pub use scores::Report;
pub use studies_json::{controls_json, matrix_json, question_json, sweep_json};
