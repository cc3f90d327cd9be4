//! Writes a run in the format that a path names.

use super::{figure, html, json, table};
use crate::error::{Result, misuse};
use crate::overwrite::check_is_no_input;
use crate::store::Run;
use crate::system::write_atomically;
use std::path::Path;

pub const EXPORT_FORMATS: [&str; 5] = ["json", "csv", "svg", "png", "html"];

#[derive(Debug, Clone, Copy)]
pub struct ExportOptions {
    /// The step that a figure shows, from 0. By default, where the answers part.
    pub step: Option<usize>,
    /// Candidates for each step in JSON and CSV.
    pub top: usize,
    pub scale_matched: bool,
}

impl Default for ExportOptions {
    fn default() -> Self {
        Self { step: None, top: 5, scale_matched: false }
    }
}

/// Writes the format that `path`'s extension names.
pub fn export(run: &Run, path: &Path, options: ExportOptions) -> Result<()> {
    let steps = run.comparison.steps.len();
    let step = options.step.or(run.comparison.first_difference()).unwrap_or(0);
    if step >= steps {
        misuse!("there is no step {}; the run has {steps}", step + 1);
    }
    let (kind, bytes) = match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        "json" => (json::KIND, format!("{:#}\n", json::run_json(run, options.top)).into_bytes()),
        "csv" => (table::KIND, table::csv(&run.comparison, options.top)?),
        "svg" => (figure::SVG_KIND, figure::svg(run, step, options.scale_matched)?.into_bytes()),
        "png" => (figure::PNG_KIND, figure::rasterise(&figure::svg(run, step, options.scale_matched)?)?),
        "html" => (html::KIND, html::report(run, step, options.scale_matched)?.into_bytes()),
        _ => misuse!("cannot tell a format from {}; end its name in .{}", path.display(), EXPORT_FORMATS.join(", .")),
    };
    check_is_no_input(path, run.comparison.request.pictures.iter().filter_map(|picture| picture.path.as_deref()))?;
    kind.check_replaceable(path)?;
    write_atomically(path, &bytes)
}
