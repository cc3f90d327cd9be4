//! CSV and its relatives, however a spreadsheet saved them.

use super::layout::Layout;
use super::record::{Cell, Record, Records, column_name};
use super::text_file::open_text;
use crate::error::{Context, Result, fail};
use std::cmp::Reverse;
use std::io::Read;
use std::path::Path;

const SEPARATORS: [u8; 4] = *b",;\t|";
/// A title and notes may stand above the header.
const MAX_ROWS_ABOVE: usize = 50;

fn rows(source: impl Read, separator: u8) -> impl Iterator<Item = csv::Result<csv::StringRecord>> {
    csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(source).into_records()
}

/// A row that might be the header, under one separator.
struct Candidate {
    row: usize,
    separator: u8,
    names: Vec<String>,
}

/// The greatest wins, by the first field that differs.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    fits_a_layout: bool,
    is_first_or_has_columns: bool,
    columns: usize,
    earliness: Reverse<usize>,
}

impl Candidate {
    fn rank(&self) -> Rank {
        Rank {
            fits_a_layout: Layout::detect(&self.names).is_some(),
            is_first_or_has_columns: self.row == 0 || self.names.len() > 1,
            columns: self.names.len(),
            earliness: Reverse(self.row),
        }
    }
}

/// The header is the first row that fits a layout under some separator. Without one it is the widest, for the message.
pub fn read(path: &Path) -> Result<Records> {
    let mut candidates = Vec::new();
    for separator in SEPARATORS {
        let start = rows(open_text(path)?.take(1 << 20), separator).take(MAX_ROWS_ABOVE).map_while(Result::ok);
        candidates.extend(start.enumerate().map(|(row, cells)| Candidate {
            row,
            separator,
            names: cells.iter().map(column_name).collect(),
        }));
    }
    // Among equals the first separator wins.
    let Some(Candidate { row: header_row, separator, names }) =
        candidates.into_iter().rev().max_by_key(Candidate::rank)
    else {
        fail!("{} is empty; see docs/data-sets.md for its columns", path.display());
    };
    let is_repeated = |(index, name): &(usize, &String)| !name.is_empty() && names[..*index].contains(name);
    if let Some((_, name)) = names.iter().enumerate().find(is_repeated).filter(|_| Layout::detect(&names).is_some()) {
        fail!("{} has two columns named {name}; remove or rename one", path.display());
    }
    let mut start = Vec::new();
    open_text(path)?.take(1 << 16).read_to_end(&mut start).context(|| format!("cannot read {}", path.display()))?;
    // The reader notes a row's place before it has passed the line feed of the row above.
    let lag = u64::from(start.windows(2).any(|pair| pair == b"\r\n"));
    let file = path.display().to_string();
    let columns = names.iter().filter(|name| !name.is_empty()).count();
    let is_a_row = move |line: &str| {
        let cells = || line.split(char::from(separator));
        cells().count() >= columns
            && cells().any(|cell| image::ImageFormat::from_path(cell.trim_matches(['"', ' '])).is_ok())
    };
    let unreadable = format!("cannot read {}", path.display());
    let is_blank = |cell: &str| cell.trim().is_empty();
    let body = rows(open_text(path)?, separator).skip(header_row + 1);
    Ok(Box::new(body.filter(move |row| !row.as_ref().is_ok_and(|row| row.iter().all(is_blank))).map(move |row| {
        let row = row.context(|| &unreadable)?;
        let line = row.position().map_or(0, csv::Position::line) + lag;
        if row.iter().any(|cell| cell.lines().skip(1).any(is_a_row)) {
            fail!(
                "a quote on line {line} of {file} is not closed, and takes in the rows below it; close it or remove it"
            );
        }
        let cells =
            names.iter().enumerate().map(|(column, name)| (name, Cell::of_text(row.get(column).unwrap_or_default())));
        let overflows = !row.iter().skip(names.len()).all(is_blank);
        Ok(Record {
            place: format!("line {line}"),
            fault: overflows
                .then(|| "it has more cells than the header; put quotes around text that holds the separator".into()),
            ..Record::new(cells)
        })
    })))
}
