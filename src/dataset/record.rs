//! A row of any file, as named cells.

use crate::error::{Error, Result};
use parquet::record::Field;
use serde_json::Value;
use std::sync::Arc;

#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    Empty,
    /// Numbers and truth values too.
    Text(String),
    Bytes(Arc<[u8]>),
    List(Vec<Cell>),
    Struct(Record),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Record {
    pub cells: Vec<(String, Cell)>,
    /// Where it is in its file, such as "line 3".
    pub place: String,
    /// Why its cells cannot be trusted.
    pub fault: Option<String>,
}

/// Stands for a `{` that must not place an image.
pub const GUARDED_BRACE: &str = "\u{FDD1}";

pub type Records = Box<dyn Iterator<Item = Result<Record>> + Send>;

/// "Image 0" and "image_0" are one column.
pub fn column_name(name: &str) -> String {
    name.trim().to_lowercase().replace([' ', '-'], "_")
}

/// Quoted items in brackets, as Python prints a list or NumPy an array.
fn python_list(text: &str) -> Option<Vec<Cell>> {
    let mut letters = text.strip_prefix('[')?.strip_suffix(']')?.chars();
    let mut items = Vec::new();
    while let Some(quote) = letters.find(|&letter| letter != ',' && !letter.is_whitespace()) {
        ['\'', '"'].contains(&quote).then_some(())?;
        let mut item = String::new();
        loop {
            match letters.next()? {
                '\\' => item.push(letters.next().map(|letter| if letter == 'n' { '\n' } else { letter })?),
                letter if letter == quote => break,
                letter => item.push(letter),
            }
        }
        items.push(Cell::of_text(&item));
    }
    Some(items)
}

impl Cell {
    pub fn of_text(text: &str) -> Self {
        // Line breaks and spaces inside a cell follow the program that saved it.
        if text.trim().is_empty() {
            Self::Empty
        } else {
            Self::Text(text.trim().replace("\r\n", "\n").replace('\r', "\n").replace('\u{A0}', " "))
        }
    }

    fn of_json(value: &Value) -> Self {
        match value {
            Value::Null => Self::Empty,
            Value::String(text) => Self::of_text(text),
            Value::Array(items) => Self::List(items.iter().map(Self::of_json).collect()),
            Value::Object(fields) => {
                Self::Struct(Record::new(fields.iter().map(|(name, value)| (name, Self::of_json(value)))))
            }
            other => Self::Text(other.to_string()),
        }
    }

    fn of_parquet(field: &Field) -> Self {
        match field {
            Field::Null => Self::Empty,
            Field::Str(text) => Self::of_text(text),
            Field::Bytes(bytes) => Self::Bytes(bytes.data().into()),
            Field::ListInternal(list) => Self::List(list.elements().iter().map(Self::of_parquet).collect()),
            Field::Group(row) => Self::Struct(Record::of_parquet(row)),
            // No layout reads these, and printing a damaged one panics.
            Field::Date(_) | Field::TimestampMillis(_) | Field::TimestampMicros(_) => Self::Empty,
            other => Self::Text(other.to_string()),
        }
    }

    fn guard_braces(&mut self) {
        match self {
            Self::Text(text) => {
                *text = ('1'..='9').fold(text.clone(), |text, digit| {
                    text.replace(&format!("{{{digit}"), &format!("{GUARDED_BRACE}{digit}"))
                })
            }
            Self::List(items) => items.iter_mut().for_each(Self::guard_braces),
            _ => {}
        }
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// A list's items. In a spreadsheet a list is JSON or Python's form, or has `|`, `;` or a line break between its items.
    pub fn items(&self) -> Vec<Self> {
        let text = match self {
            Self::Empty => return Vec::new(),
            Self::List(items) => return items.clone(),
            Self::Text(text) => text,
            other => return vec![other.clone()],
        };
        if let Ok(items) = serde_json::from_str::<Vec<Value>>(text) {
            return items.iter().map(Self::of_json).collect();
        }
        if let Some(items) = python_list(text) {
            return items;
        }
        let separator = ['|', '\n', ';'].into_iter().find(|&separator| text.contains(separator)).unwrap_or('|');
        text.split(separator).map(Self::of_text).filter(|item| *item != Self::Empty).collect()
    }
}

impl Record {
    pub fn new(cells: impl Iterator<Item = (impl AsRef<str>, Cell)>) -> Self {
        Self { cells: cells.map(|(name, cell)| (column_name(name.as_ref()), cell)).collect(), ..Self::default() }
    }

    pub fn of_parquet(row: &parquet::record::Row) -> Self {
        Self::new(row.get_column_iter().map(|(name, field)| (name, Cell::of_parquet(field))))
    }

    pub fn of_json(value: serde_json::Result<Value>, place: String) -> Self {
        match value.map(|value| Cell::of_json(&value)) {
            Ok(Cell::Struct(record)) => Self { place, ..record },
            Ok(_) => Self { place, fault: Some("it is not a JSON object".into()), ..Self::default() },
            Err(cause) => Self { place, fault: Some(format!("it is not valid JSON ({cause})")), ..Self::default() },
        }
    }

    pub fn with_braces_guarded(&self) -> Self {
        let mut guarded = self.clone();
        guarded.cells.iter_mut().for_each(|(_, cell)| cell.guard_braces());
        guarded
    }

    /// The first of `names`, which `|` separates, that has a value.
    pub fn get(&self, names: &str) -> &Cell {
        let cell = |name| self.cells.iter().find(|(column, cell)| column == name && *cell != Cell::Empty);
        names.split('|').find_map(cell).map_or(&Cell::Empty, |(_, cell)| cell)
    }

    pub fn optional(&self, names: &str) -> Option<String> {
        self.get(names).text().map(String::from)
    }

    pub fn text(&self, names: &str) -> Result<String> {
        self.optional(names)
            .ok_or_else(|| Error::Failed(format!("its {} is empty or not text", names.replace('|', " or "))))
    }

    pub fn texts(&self, names: &str) -> Result<Vec<String>> {
        let texts = self.get(names).items().iter().map(|item| item.text().map(String::from)).collect::<Option<_>>();
        texts.ok_or_else(|| Error::Failed(format!("one of its {} is empty or not text", names.replace('|', " or "))))
    }
}
