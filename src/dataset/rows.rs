//! From a file's records to its layout and its rows.

use super::benchmarks;
use super::case::Row;
use super::formats::read_records;
use super::layout::{LAYOUTS, Layout};
use super::record::Record;
use crate::error::{Error, Result, fail};
use std::path::Path;

impl Layout {
    /// From the first rows together, since the very first may be a bad one.
    pub fn of(path: &Path) -> Result<Self> {
        let mut columns = Vec::new();
        let mut fault = None;
        for record in read_records(path)?.take(5) {
            let record = record?;
            fault = fault.or(record.fault.map(|fault| format!("{}: {fault}", record.place)));
            for (name, _) in record.cells {
                columns.extend(Some(name).filter(|name| !columns.contains(name)));
            }
        }
        if columns.is_empty() {
            fail!(
                "{} has no rows ({}); it needs a header and a row, or one JSON object a line",
                path.display(),
                fault.unwrap_or("only a header was found".into())
            );
        }
        Self::detect(&columns).ok_or_else(|| {
            let expected: String = LAYOUTS
                .iter()
                .map(|entry| format!("\n  {}: {}", entry.name, entry.columns.replace(' ', ", ")))
                .collect();
            Error::Failed(format!(
                "{} has the columns {}, which fit no layout. Expected one of:{expected}",
                path.display(),
                columns.join(", ")
            ))
        })
    }

    pub fn row(self, number: usize, file: &Path, record: &Record) -> Row {
        let stem = file.file_stem().map(|stem| stem.to_string_lossy().into_owned());
        let id = record.optional("id|idx|identifier|question_id").unwrap_or(number.to_string());
        let category = record.optional(match self {
            Self::Winoground => "collapsed_tag",
            _ => "category|sub_task|task|subset",
        });
        let group = match self {
            Self::MuirBench => record.optional("counterpart_idx").map(|twin| twin.min(id.clone())),
            // A sentence is asked of several pairs: split-set-pair-sentence.
            Self::Nlvr2 | Self::Mantis => match id.split('-').collect::<Vec<_>>()[..] {
                [split @ ("train" | "dev" | "test1" | "test2"), set, _, sentence] => {
                    Some(format!("{split}-{set}-{sentence}"))
                }
                _ => None,
            },
            _ => None,
        };
        Row {
            number,
            id,
            place: format!("{}, {}", file.file_name().unwrap_or_default().display(), record.place),
            category: category.or(stem.filter(|_| matches!(self, Self::Mirb | Self::MvBench))),
            group,
            case: record
                .fault
                .clone()
                .map_or_else(|| benchmarks::case(self, file, record), |fault| Err(Error::Failed(fault))),
        }
    }
}
