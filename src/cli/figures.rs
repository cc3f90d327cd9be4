//! A command's figure: as files, and as text.

use super::args::ForceArgument;
use super::names::variant;
use super::terminal::{one_line, table};
use crate::error::Result;
use crate::figure::{Figure, Format, Value, Width};
use crate::picture::Picture;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct WidthArgument {
    /// A figure's width: one column (3.25 in) or two (6.75 in)
    #[arg(long, default_value = "2", value_parser = variant::<Width>())]
    pub columns: Width,
}

#[derive(clap::Args)]
pub struct FigureArguments {
    /// Also write the figure; the extension (.pdf, .svg, .png or .csv) chooses the format. Repeat it for more
    #[arg(long, value_name = "FILE")]
    out: Vec<PathBuf>,
    #[command(flatten)]
    width: WidthArgument,
    #[command(flatten)]
    pub force: ForceArgument,
}

impl FigureArguments {
    /// Checks the outputs before the work. `save` is the command's run file, which must differ from them.
    pub fn check(&self, inputs: &[Picture], save: Option<&PathBuf>) -> Result<()> {
        self.out.iter().try_for_each(|path| Format::of_destination(path).map(drop))?;
        self.force.outputs(inputs).check_all(self.out.iter().chain(save))
    }

    /// Each file is written even if another fails.
    pub fn write(&self, figure: &Figure, inputs: &[Picture]) -> Result<()> {
        let outputs = self.force.outputs(inputs);
        let written: Vec<_> = self.out.iter().map(|path| figure.write(path, self.width.columns, &outputs)).collect();
        written.into_iter().collect()
    }
}

/// `values` go row by row.
fn as_table(values: &[Value]) -> String {
    let mut columns: Vec<&String> = Vec::new();
    for value in values {
        columns.extend(Some(&value.column).filter(|column| !columns.contains(column)));
    }
    // A matrix's first row lacks the first column.
    if let Some(own) = columns.iter().position(|&column| *column == values[0].row) {
        columns[..=own].rotate_right(1);
    }
    let header = [String::new()].into_iter().chain(columns.iter().map(|&column| column.clone())).collect();
    let row = |own: &[Value]| {
        let cell = |&column: &&String| {
            own.iter()
                .find(|value| value.column == *column)
                .map_or(String::new(), |value| value.shown.replace('\n', " "))
        };
        [own[0].row.clone()].into_iter().chain(columns.iter().map(cell)).collect()
    };
    let mut rows: Vec<Vec<String>> =
        [header].into_iter().chain(values.chunk_by(|a, b| a.row == b.row).map(row)).collect();
    rows.retain(|row| row.iter().any(|cell| !cell.is_empty()));
    let has_numbers = values.iter().any(|value| value.number.is_some());
    table(&rows, if has_numbers { 1 } else { usize::MAX })
}

/// A figure's sentences as they are, and its other values as tables.
pub fn as_text(figure: &Figure) -> String {
    let is_sentence = |value: &Value| value.row.is_empty() && value.column.is_empty();
    let block = |values: &[Value]| match is_sentence(&values[0]) {
        true => values.iter().map(|value| one_line(&value.shown)).collect::<Vec<_>>().join("\n"),
        false => as_table(values),
    };
    let panels = figure.panels.iter().map(|panel| {
        panel.chart.values().chunk_by(|a, b| is_sentence(a) == is_sentence(b)).map(block).collect::<Vec<_>>().join("\n")
    });
    panels.collect::<Vec<_>>().join("\n\n")
}
