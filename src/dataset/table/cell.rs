//! One value of a table, whatever its file.

use serde_json::Value;
use std::sync::Arc;

/// Stands for a `{` that must not place an image.
pub const GUARDED_BRACE: &str = "\u{FDD1}";

/// What R, pandas, SQL and spreadsheets write for a missing value.
const MISSING: [&str; 13] =
    ["NA", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "\\N", "#N/A", "#DIV/0!", "#NAME?", "#REF!", "#VALUE!"];
/// These may also be meant as words, such as an option.
const PERHAPS_MISSING: [&str; 3] = ["None", "N/A", "n/a"];

#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    Empty,
    /// Numbers and truth values too.
    Text(String),
    Bytes(Arc<[u8]>),
    List(Vec<Cell>),
    Struct(Vec<(String, Cell)>),
    /// Such as a date, which no layout reads.
    Other,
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

    /// A number as Python prints it.
    pub fn of_float<T: Copy + Into<f64> + std::fmt::Debug>(number: T) -> Self {
        if number.into().is_nan() { Self::Empty } else { Self::Text(format!("{number:?}")) }
    }

    pub fn of_json(value: &Value) -> Self {
        match value {
            Value::Null => Self::Empty,
            Value::String(text) => Self::of_text(text),
            Value::Array(items) => Self::List(items.iter().map(Self::of_json).collect()),
            Value::Object(fields) => {
                Self::Struct(fields.iter().map(|(name, value)| (name.clone(), Self::of_json(value))).collect())
            }
            other => Self::Text(other.to_string()),
        }
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The first of a struct's fields, which `|` separates, that has a value.
    pub fn field(&self, names: &str) -> &Self {
        let Self::Struct(fields) = self else { return &Self::Empty };
        let find = |name| fields.iter().find(|(own, cell)| own.eq_ignore_ascii_case(name) && *cell != Self::Empty);
        names.split('|').find_map(find).map_or(&Self::Empty, |(_, cell)| cell)
    }

    pub fn is_missing(&self) -> bool {
        *self == Self::Empty || self.text().is_some_and(|text| MISSING.contains(&text))
    }

    /// Whether a cell that may be left out counts as missing.
    pub fn may_be_missing(&self) -> bool {
        self.is_missing() || self.text().is_some_and(|text| PERHAPS_MISSING.contains(&text))
    }

    pub fn guard_braces(&mut self) {
        match self {
            Self::Text(text) if text.contains('{') => {
                for digit in '1'..='9' {
                    *text = text.replace(&format!("{{{digit}"), &format!("{GUARDED_BRACE}{digit}"));
                }
            }
            Self::List(items) => items.iter_mut().for_each(Self::guard_braces),
            Self::Struct(fields) => fields.iter_mut().for_each(|(_, cell)| cell.guard_braces()),
            _ => {}
        }
    }
}
