//! Which data set a file is, told from its columns.

use super::record::{self, Record};
use super::{Row, benchmarks};
use crate::error::{Error, Result, fail};
use serde::{Deserialize, Serialize};
use std::path::Path;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    Pairs,
    Questions,
    Winoground,
    VisMin,
    Mantis,
    MuirBench,
    Nlvr2,
    Blink,
    Mmiu,
    Mirb,
    MvBench,
}

/// Each layout's name and telling columns, most specific first. `|` separates a column's names.
const LAYOUTS: [(Layout, &str, &str); 11] = [
    (Layout::Winoground, "Winoground", "image_0 image_1 caption_0 caption_1 collapsed_tag"),
    (Layout::Pairs, "pairs", "image_0 image_1 caption_0 caption_1"),
    (Layout::VisMin, "VisMin", "image_0 image_1 text_0 text_1"),
    (Layout::MuirBench, "MuirBench", "question options answer image_list"),
    (Layout::Mantis, "Mantis-Eval", "question question_type images answer"),
    (Layout::Nlvr2, "NLVR2", "identifier sentence label"),
    (Layout::Blink, "BLINK", "prompt image_1 choices answer"),
    (Layout::Mmiu, "MMIU", "question options input_image_path output"),
    (Layout::Mirb, "MIRB", "questions answers image_list|images"),
    (Layout::MvBench, "MVBench", "video question candidates answer"),
    (Layout::Questions, "questions", "images question answer"),
];

impl Layout {
    pub fn name(self) -> &'static str {
        LAYOUTS.iter().find(|entry| entry.0 == self).map_or("", |entry| entry.1)
    }

    pub fn has_pairs(self) -> bool {
        matches!(self, Self::Pairs | Self::Winoground | Self::VisMin)
    }

    pub(super) fn detect(columns: &[String]) -> Option<Self> {
        let has = |names: &str| names.split('|').any(|name| columns.iter().any(|column| column == name));
        LAYOUTS.iter().find(|(.., needed)| needed.split(' ').all(has)).map(|entry| entry.0)
    }

    /// From the first rows together, since the very first may be a bad one.
    pub(super) fn of(path: &Path) -> Result<Self> {
        let (mut columns, mut fault) = (Vec::new(), None);
        for record in record::read(path)?.take(5) {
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
            let expected: String =
                LAYOUTS.iter().map(|(_, name, needed)| format!("\n  {name}: {}", needed.replace(' ', ", "))).collect();
            Error::Failed(format!(
                "{} has the columns {}, which fit no layout. Expected one of:{expected}",
                path.display(),
                columns.join(", ")
            ))
        })
    }

    pub(super) fn row(self, number: usize, file: &Path, record: &Record) -> Row {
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
