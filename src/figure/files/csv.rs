//! What a figure shows, with one value a line.

use crate::error::{Context, Result};
use crate::figure::panels::{Figure, Value};

const HEADER: [&str; 6] = ["panel", "row", "column", "value", "shown", "detail"];

/// Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first.
pub fn spreadsheet_text(text: &str) -> String {
    let is_formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{text}") } else { text.to_owned() }
}

pub fn encode(figure: &Figure) -> Result<Vec<u8>> {
    let cell = |text: String| if text.parse::<f64>().is_ok() { text } else { spreadsheet_text(&text) };
    let write = || -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let mut writer = ::csv::Writer::from_writer(Vec::new());
        writer.write_record(HEADER)?;
        for panel in &figure.panels {
            for Value { row, column, number, shown, detail } in panel.chart.values() {
                writer.serialize((panel.name, cell(row), cell(column), number, cell(shown), cell(detail)))?;
            }
        }
        Ok(writer.into_inner()?)
    };
    write().context(|| "cannot make the CSV")
}
