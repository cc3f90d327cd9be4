//! From a file's records to its layout and its rows.

use super::answer::whole_number;
use super::case::Row;
use super::chat_request::ChatRequest;
use super::doubt::{Doubt, may_matter};
use super::files::ReadingOptions;
use super::layout::{LAYOUTS, Layout};
use super::layouts::Reading;
use super::table::{Cell, Record, first_name, kind_of_file, read_records};
use super::text_file::Encoding;
use crate::error::{Error, Result, fail};
use std::path::Path;

/// VLMEvalKit adds multiples of this to the index of a question whose options it has rotated.
const ROTATION_STEP: usize = 1_000_000;
const MANTIS_QUESTION_TYPES: [&str; 2] = ["multi-choice", "short-answer"];

impl Layout {
    /// Tells the layout from the first rows together, since the very first may be a bad one.
    pub fn of(path: &Path, encoding: Option<Encoding>) -> Result<Self> {
        let mut columns = Vec::new();
        let mut fault = None;
        let mut is_sheet = false;
        let mut has_own_question_types = false;
        let mut has_messages_as_prompt = false;
        let mut are_requests = Vec::new();
        for record in read_records(path, encoding)?.take(5) {
            let record = record?;
            fault = fault.or(record.fault.as_ref().map(|fault| format!("{}: {fault}", record.place)));
            are_requests.extend(record.json.as_ref().map(ChatRequest::is_unanswered));
            has_messages_as_prompt |= matches!(record.column("prompt"), Cell::List(_));
            is_sheet = record.spells_null;
            let kind = record.optional("question_type");
            has_own_question_types |= kind.is_some_and(|kind| !MANTIS_QUESTION_TYPES.contains(&kind.as_str()));
            for (name, _) in record.cells {
                columns.extend(Some(name).filter(|name| !columns.contains(name)));
            }
        }
        if columns.is_empty() {
            fail!(
                "{} has no rows ({}); it needs a header and a row, or one JSON object a line with no comment above",
                path.display(),
                fault.unwrap_or("only a header was found".into())
            );
        }
        match Self::detect(&columns) {
            _ if 2 * are_requests.iter().filter(|&&is_one| is_one).count() > are_requests.len() => Ok(Self::Requests),
            Some(Self::Questions) if has_messages_as_prompt => Ok(Self::ShareGpt),
            // pandas adds a column named index to other tables too.
            Some(Self::VlmEvalKit) if kind_of_file(path).1 != "tsv" || columns.iter().any(|name| name == "images") => {
                Ok(Self::Questions)
            }
            Some(Self::Mantis) if has_own_question_types => Ok(Self::Questions),
            Some(layout) => Ok(layout),
            None if is_sheet && kind_of_file(path).1.contains("json") => {
                fail!(
                    "{} does not start with an object or a list of them; remove any comment or fence above that",
                    path.display()
                )
            }
            None => {
                let mut expected = String::new();
                for alike in LAYOUTS.chunk_by(|a, b| a.name == b.name) {
                    let usual: Vec<&str> = alike[0].columns.iter().copied().map(first_name).collect();
                    expected += &format!("\n  {}: {}", alike[0].name, usual.join(", "));
                }
                let found = columns.join(", ");
                fail!("{} has the columns {found}, which fit no layout. Expected one of:{expected}", path.display())
            }
        }
    }

    fn group(self, id: &str, record: &Record) -> Option<String> {
        match self {
            Self::MuirBench => {
                let twin = record.optional("counterpart_idx")?;
                Some(twin.strip_suffix(".0").unwrap_or(&twin).min(id).to_owned())
            }
            // A sentence is asked of several pairs: split-set-pair-sentence.
            Self::Nlvr2 | Self::Mantis => match id.split('-').collect::<Vec<_>>()[..] {
                [split @ ("train" | "dev" | "test1" | "test2"), set, _, sentence] => {
                    Some(format!("{split}-{set}-{sentence}"))
                }
                _ => None,
            },
            // With the question, since every file counts from 0.
            Self::VlmEvalKit => {
                let first = whole_number(&record.optional("g_index|index")?)? % ROTATION_STEP;
                Some(format!("{first}-{:.8}", blake3::hash(record.optional("question")?.as_bytes()).to_hex().as_str()))
            }
            _ => None,
        }
    }

    pub fn row(self, number: usize, file: &Path, mut record: Record, options: ReadingOptions) -> Row {
        let id = record.optional(if self == Self::VlmEvalKit {
            "index"
        } else {
            "id|idx|identifier|question_id|custom_id|request_id"
        });
        let id = id.unwrap_or(number.to_string());
        let category = record.optional(match self {
            Self::Winoground => "collapsed_tag",
            _ => "category|sub_task|task|subset",
        });
        let category = category.or_else(|| matches!(self, Self::Mirb | Self::MvBench).then(|| kind_of_file(file).0));
        let group = self.group(&id, &record);
        // Only our own questions place images by number. Elsewhere `{1}` is mathematics or code.
        if !self.has_pairs() && self != Self::Questions {
            for (_, cell) in &mut record.cells {
                cell.guard_braces();
            }
        }
        let task = category.clone().unwrap_or_default().to_lowercase();
        let mut reading = Reading {
            layout: self,
            file,
            record: &record,
            task: &task,
            given: options,
            doubts: Vec::new(),
            answer_form: None,
        };
        let case = record.fault.clone().map_or_else(|| reading.case(), |fault| Err(Error::Failed(fault)));
        let Reading { mut doubts, answer_form, .. } = reading;
        let mut unused_columns = Vec::new();
        // Reading a bad row stopped before all its columns had their turn.
        let reads_columns = case.is_ok() && self != Self::Requests;
        for (name, cell) in record.unread().filter(|(name, _)| reads_columns && !name.is_empty()) {
            unused_columns.push(name.clone());
            if may_matter(name, cell) && !self.idle_columns().contains(&name.as_str()) {
                doubts.push(Doubt::UnusedColumn(name.clone()));
            }
        }
        let place = format!("{}, {}", file.file_name().unwrap_or_default().display(), record.place);
        Row { number, id, place, category, group, case, doubts, answer_form, unused_columns }
    }
}
