//! Writes a run in the format that a path names.

use super::{html, json, table};
use crate::error::{Result, fail, misuse};
use crate::figure::{Figure, Format, Width};
use crate::overwrite::Outputs;
use crate::picture::Picture;
use crate::report::figures::{Scale, figure_of};
use crate::store::{Run, View};
use crate::system::extension;
use std::path::Path;

#[derive(Debug, Clone)]
pub struct ExportOptions {
    /// The step that a figure shows, from 0. By default the selected one, or else where the answers part.
    pub step: Option<usize>,
    /// Candidates for each step in JSON and CSV.
    pub top: usize,
    pub scale: Scale,
    /// `None` is Compare for a figure, and every step for CSV.
    pub view: Option<View>,
    /// Empty for all.
    pub panels: Vec<String>,
    pub width: Width,
}

impl Default for ExportOptions {
    fn default() -> Self {
        Self { step: None, top: 5, scale: Scale::default(), view: None, panels: Vec::new(), width: Width::default() }
    }
}

fn figure(run: &Run, options: &ExportOptions) -> Result<Figure> {
    let view = options.view.unwrap_or_default();
    let Some(figure) = figure_of(run, view, options.step, options.scale) else {
        fail!(
            "the run holds nothing for the {view} view; compute that in the window or with its command, and save the run again"
        );
    };
    let names = figure.names();
    if let Some(unknown) = options.panels.iter().find(|panel| !names.contains(&panel.as_str())) {
        misuse!("this run's {view} view has no panel {unknown:?}; give some of: {}", names.join(","));
    }
    Ok(figure.only(|name| options.panels.is_empty() || options.panels.iter().any(|panel| panel == name)))
}

/// Writes the format that `path`'s extension names.
pub fn export(run: &Run, path: &Path, options: ExportOptions, outputs: &Outputs) -> Result<()> {
    let outputs = outputs.sparing(Picture::paths(&run.comparison.request.pictures));
    let (run, _) = &run.without_origins();
    let comparison = &run.comparison;
    let steps = comparison.steps.len();
    if let Some(step) = options.step.filter(|&step| step >= steps) {
        misuse!("there is no step {}; the run has {steps}", step + 1);
    }
    let bytes = match extension(path).as_str() {
        "json" => format!("{:#}\n", json::run_json(run, options.top)).into_bytes(),
        "csv" if options.view.is_none() && options.panels.is_empty() => table::csv(comparison, options.top)?,
        "html" => {
            let figure = figure(run, &options)?.svg(options.width)?;
            html::report(run, &figure, options.scale.is_matched)?.into_bytes()
        }
        _ if Format::of(path).is_some() => return figure(run, &options)?.write(path, options.width, &outputs),
        _ => misuse!(
            "cannot tell a format from {}; end its name in .json, .csv, .svg, .png, .pdf or .html",
            path.display()
        ),
    };
    outputs.write(path, &bytes)
}
