//! A run in other programs' formats. Users' text stays text in all of them.

mod command;
mod figure;
mod html;
mod json;
mod table;

pub use command::command_line;
pub use json::{chain_json, comparison_json, probe_json, settings_json};
pub use table::spreadsheet_text;

use super::Run;
use crate::error::{Result, misuse};
use crate::overwrite::check_is_no_input;
use std::path::Path;

pub const FORMATS: [&str; 5] = ["json", "csv", "svg", "png", "html"];

#[derive(Debug, Clone, Copy)]
pub struct Options {
    /// The step that a figure shows, from 0. By default, where the answers part.
    pub step: Option<usize>,
    /// Candidates for each step in JSON and CSV.
    pub top: usize,
    pub scale_matched: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { step: None, top: 5, scale_matched: false }
    }
}

/// Writes the format that `path`'s extension names.
pub fn export(run: &Run, path: &Path, options: Options) -> Result<()> {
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
        _ => misuse!("cannot tell a format from {}; end its name in .{}", path.display(), FORMATS.join(", .")),
    };
    check_is_no_input(path, run.comparison.request.pictures.iter().filter_map(|picture| picture.path.as_deref()))?;
    kind.check_replaceable(path)?;
    crate::system::write_atomically(path, &bytes)
}

/// Text for SVG or HTML, in an element or an attribute.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        match letter {
            '&' | '<' | '>' | '"' | '\'' => escaped += &format!("&#{};", u32::from(letter)),
            // XML cannot hold these at all.
            '\0'..='\u{8}' | '\u{B}' | '\u{C}' | '\u{E}'..='\u{1F}' | '\u{FFFE}' | '\u{FFFF}' => {
                escaped.push(char::REPLACEMENT_CHARACTER)
            }
            _ => escaped.push(letter),
        }
    }
    escaped
}

fn data_url(image: &crate::picture::RgbImage) -> Result<String> {
    use base64::Engine;
    Ok(format!(
        "data:image/png;base64,{}",
        base64::engine::general_purpose::STANDARD.encode(crate::picture::encode_png(image)?)
    ))
}
