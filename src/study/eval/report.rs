//! A report in each format.

use super::Table;
use crate::error::{Context, Result, misuse};
use crate::study::export::spreadsheet_text;
use crate::system::write_atomically;
use serde_json::Value;
use std::path::Path;

const FORMATS: [&str; 4] = ["json", "csv", "md", "tex"];

#[derive(Debug, Clone)]
pub struct Report {
    /// What was run.
    pub heading: Vec<String>,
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
            self.heading.iter().chain(&self.warnings).map(|line| markdown_text(line)).collect();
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
        let context = latex_text(&[&self.heading[..], &self.warnings].concat().join(" "));
        let table = |table: &Table| {
            let lines: Vec<String> =
                table.texts(latex_text).iter().map(|cells| cells.join(" & ") + " \\\\\n").collect();
            let (title, columns, header, body) =
                (latex_text(&table.title), "r".repeat(table.columns.len()), &lines[0], lines[1..].concat());
            format!(
                "\\begin{{table}}\n\\centering\\scriptsize\n\\caption{{{title}. {context}}}\n\\begin{{tabular}}{{l{columns}}}\n\\hline\n\
                 {header}\\hline\n{body}\\hline\n\\end{{tabular}}\n\\end{{table}}\n\n"
            )
        };
        self.tables.iter().map(table).chain(self.notes.iter().map(|note| format!("% {}\n", latex_text(note)))).collect()
    }

    /// One line for each figure.
    fn csv(&self) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(["table", "row", "column", "value", "low", "high", "n"])?;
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
                    ))?;
                }
            }
        }
        Ok(writer.into_inner()?)
    }

    /// In the format that the extension names.
    pub fn write(&self, path: &Path) -> Result<()> {
        let bytes = match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "json" => format!("{:#}\n", self.json).into_bytes(),
            "csv" => self.csv().context(|| "cannot make the CSV")?,
            "md" => self.markdown().into_bytes(),
            "tex" => self.latex().into_bytes(),
            _ => misuse!("cannot tell a format from {}; end its name in .{}", path.display(), FORMATS.join(", .")),
        };
        write_atomically(path, &bytes)
    }

    pub fn write_all(&self, folder: &Path, stem: &str) -> Result<()> {
        FORMATS.iter().try_for_each(|format| self.write(&folder.join(format!("{stem}.{format}"))))
    }
}
