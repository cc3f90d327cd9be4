//! A report in each format.

use super::table::Table;
use crate::batch::DerivedFiles;
use crate::batch::eval::{EvalPlan, EvalRequest};
use crate::compute::Precision;
use crate::error::{Context, Result, misuse};
use crate::figure::spreadsheet_text;
use crate::overwrite::{Outputs, Replace};
use crate::system::extension;
use serde_json::Value;
use std::path::Path;

const FORMATS: [&str; 4] = ["json", "csv", "md", "tex"];

#[derive(Debug, Clone)]
pub struct Report {
    /// What was found, in words. Only an audit and a log have it.
    pub finding: Option<String>,
    /// What was run.
    pub heading: Vec<String>,
    pub precision: Precision,
    pub warnings: Vec<String>,
    pub tables: Vec<Table>,
    /// How to read the tables.
    pub notes: Vec<String>,
    pub json: Value,
}

fn markdown_text(text: &str) -> String {
    let escape = |letter: char| match letter {
        '\\' | '`' | '*' | '_' | '|' | '<' | '>' | '[' | '#' | '&' | '$' | '~' => format!("\\{letter}"),
        _ if letter.is_control() => " ".into(),
        _ => letter.into(),
    };
    text.chars().map(escape).collect()
}

fn latex_text(text: &str) -> String {
    let escape = |letter: char| match letter {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{letter}"),
        '\\' => "\\textbackslash{}".into(),
        '~' | '^' => format!("\\{letter}{{}}"),
        '<' | '>' | '|' => format!("${letter}$"),
        // After a row's end, these would be taken for its arguments.
        '[' | '*' => format!("{{{letter}}}"),
        'λ' => "$\\lambda$".into(),
        'α' => "$\\alpha$".into(),
        _ if letter.is_control() => " ".into(),
        _ => letter.into(),
    };
    text.chars().map(escape).collect()
}

impl Report {
    fn markdown(&self) -> String {
        let mut blocks: Vec<String> =
            self.finding.iter().chain(&self.heading).chain(&self.warnings).map(|line| markdown_text(line)).collect();
        for table in &self.tables {
            let mut lines: Vec<String> =
                table.texts(markdown_text).iter().map(|cells| format!("| {} |", cells.join(" | "))).collect();
            lines.insert(1, format!("| --- |{}", " ---: |".repeat(table.columns.len())));
            blocks.push(format!("**{}**\n\n{}", markdown_text(&table.title), lines.join("\n")));
        }
        blocks.extend(self.notes.iter().map(|line| markdown_text(line)));
        blocks.join("\n\n") + "\n"
    }

    fn latex(&self) -> String {
        let context = latex_text(&[self.finding.as_slice(), &self.heading, &self.warnings].concat().join(" "));
        let table = |table: &Table| {
            let lines: Vec<String> =
                table.texts(latex_text).iter().map(|cells| cells.join(" & ") + " \\\\\n").collect();
            let title = latex_text(&table.title);
            let columns = "r".repeat(table.columns.len());
            let header = &lines[0];
            let body = lines[1..].concat();
            format!(
                "\\begin{{table}}\n\\centering\\scriptsize\n\\caption{{{title}. {context}}}\n\\begin{{tabular}}{{l{columns}}}\n\\hline\n\
                 {header}\\hline\n{body}\\hline\n\\end{{tabular}}\n\\end{{table}}\n\n"
            )
        };
        self.tables.iter().map(table).chain(self.notes.iter().map(|note| format!("% {}\n", latex_text(note)))).collect()
    }

    /// One line for each figure, which ends in the precision unless that is exact.
    fn csv(&self) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        let rounding: Vec<Precision> = [self.precision].into_iter().filter(|&own| own != Precision::Exact).collect();
        let header = ["table", "row", "column", "value", "low", "high", "n"];
        writer.write_record(header.into_iter().chain(rounding.iter().map(|_| "precision")))?;
        for table in &self.tables {
            for (name, cells) in &table.rows {
                for (column, cell) in table.columns.iter().zip(cells) {
                    let Some(figure) = cell.map(|cell| cell.figure) else { continue };
                    let [low, high] = figure.interval.map_or([None; 2], |ends| ends.map(Some));
                    writer.serialize((
                        [&table.title, name, column].map(|text| spreadsheet_text(text)),
                        figure.value,
                        low,
                        high,
                        figure.n,
                        &rounding,
                    ))?;
                }
            }
        }
        Ok(writer.into_inner()?)
    }

    /// Checks that `path` names a format, before the work that is to be reported.
    pub fn check_format(path: &Path) -> Result<()> {
        if !FORMATS.contains(&extension(path).as_str()) {
            misuse!(
                "cannot tell a format from {}; end its name in .{}, or in .pdf, .svg or .png for a figure",
                path.display(),
                FORMATS.join(", .")
            );
        }
        Ok(())
    }

    /// `format` is one of `FORMATS`.
    fn encode(&self, format: &str) -> Result<Vec<u8>> {
        Ok(match format {
            "json" => format!("{:#}\n", self.json).into_bytes(),
            "csv" => self.csv().context(|| "cannot make the CSV")?,
            "md" => self.markdown().into_bytes(),
            _ => self.latex().into_bytes(),
        })
    }

    /// Writes the format that the extension names. `path` must have passed `check_format`.
    pub fn write(&self, path: &Path, outputs: &Outputs) -> Result<()> {
        outputs.write(path, &self.encode(&extension(path))?)
    }

    /// Where the reports of `request` will go. The place is checked now, before the work.
    pub fn files_for(request: &EvalRequest, replace: Replace) -> Result<DerivedFiles> {
        let is_started = EvalPlan::is_at(&request.out);
        let files = DerivedFiles::in_folder(&request.out, is_started, replace).sparing(&request.data);
        files.check(FORMATS.map(file_name)).map(|()| files)
    }

    /// The same for a folder in which no release has written reports without receipts.
    pub fn files_in(folder: &Path, replace: Replace) -> Result<DerivedFiles> {
        let files = DerivedFiles::in_folder(folder, false, replace);
        files.check(FORMATS.map(file_name)).map(|()| files)
    }

    pub fn is_written_in(folder: &Path) -> bool {
        folder.join(file_name(FORMATS[0])).exists()
    }

    pub fn write_into(&self, files: &DerivedFiles) -> Result<()> {
        FORMATS.into_iter().try_for_each(|format| files.write(&file_name(format), &self.encode(format)?))
    }
}

/// A report's name in a results folder.
fn file_name(format: &str) -> String {
    format!("report.{format}")
}
