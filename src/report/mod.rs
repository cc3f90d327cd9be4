//! Figures, tables, commands and HTML.

mod command;
pub mod figures;
mod marked;
mod run;
mod scan;
mod scores;
mod shell;
mod studies_json;

pub use command::CommandLine;
pub use marked::with_sources;
pub use run::{
    ExportOptions, chain_json, checked_json, comparison_json, export, fix_json, probe_json, question_json, run_json,
    server_json, trace_json, traced_json,
};
pub use scores::Report;
pub use shell::Shell;
pub use studies_json::{controls_json, matrix_json, sweep_json};
