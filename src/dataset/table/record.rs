//! A row of any file, as named cells. It knows which of them were read, so that the others can be named.

use super::cell::Cell;
use crate::error::{Error, Result, fail};
use serde_json::Value;
use std::cell::RefCell;
use std::collections::BTreeSet;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Record {
    pub cells: Vec<(String, Cell)>,
    /// Where it is in its file, such as "line 3".
    pub place: String,
    /// Why its cells cannot be trusted.
    pub fault: Option<String>,
    /// Its file has no null, so `NA` and the like stand for one.
    pub spells_null: bool,
    /// The object as it was written, where every space of a chat request counts.
    pub json: Option<Value>,
    read: RefCell<BTreeSet<String>>,
}

pub type Records = Box<dyn Iterator<Item = Result<Record>> + Send>;

/// "Image 0" and "image_0" are one column. So are "image_0_path", and "image_0_file_name" of an image folder.
pub fn column_names(written: impl Iterator<Item = impl AsRef<str>>) -> Vec<String> {
    let names: Vec<String> = written.map(|name| name.as_ref().trim().to_lowercase().replace([' ', '-'], "_")).collect();
    let shortened = |name: &String| {
        let short = name.strip_suffix("_file_name").or(name.strip_suffix("_file_names"));
        let is_numbered_image = |stem: &&str| stem.starts_with("image") && stem.ends_with(char::is_numeric);
        let short = short.or(name.strip_suffix("_path").filter(is_numbered_image));
        short.filter(|short| names.iter().all(|name| name != short)).unwrap_or(name).to_owned()
    };
    names.iter().map(shortened).collect()
}

/// The usual one of `names`, which `|` separates.
pub fn first_name(names: &str) -> &str {
    names.split('|').next().unwrap_or(names)
}

impl Record {
    pub fn new(cells: Vec<(String, Cell)>, place: String) -> Self {
        let names = column_names(cells.iter().map(|(name, _)| name));
        let cells = names.into_iter().zip(cells).map(|(name, (_, cell))| (name, cell)).collect();
        Self { cells, place, ..Self::default() }
    }

    pub fn of_json(value: serde_json::Result<Value>, place: String) -> Self {
        match value.map(|value| (Cell::of_json(&value), value)) {
            Ok((Cell::Struct(cells), value)) => Self { json: Some(value), ..Self::new(cells, place) },
            Ok(_) => Self { place, fault: Some("it is not a JSON object".into()), ..Self::default() },
            Err(cause) => Self { place, fault: Some(format!("it is not valid JSON ({cause})")), ..Self::default() },
        }
    }

    /// The cells that have a value which nothing has asked for.
    pub fn unread(&self) -> impl Iterator<Item = &(String, Cell)> {
        self.cells.iter().filter(|(name, cell)| !cell.may_be_missing() && !self.read.borrow().contains(name))
    }

    fn first(&self, names: &str, counts: impl Fn(&Cell) -> bool) -> &Cell {
        let find = |name| self.cells.iter().find(|(column, cell)| column == name && counts(cell));
        let Some((name, cell)) = names.split('|').find_map(find) else { return &Cell::Empty };
        self.read.borrow_mut().insert(name.clone());
        cell
    }

    /// The first of the columns `names`, which `|` separates, that it has.
    pub fn column(&self, names: &str) -> &Cell {
        self.first(names, |_| true)
    }

    /// The first of them that has a value.
    pub fn get(&self, names: &str) -> &Cell {
        self.first(names, |cell| !cell.may_be_missing())
    }

    pub fn optional(&self, names: &str) -> Option<String> {
        self.get(names).text().map(String::from)
    }

    pub fn text(&self, names: &str) -> Result<String> {
        let cell = self.column(names);
        match cell.text() {
            Some(text) if self.spells_null && cell.is_missing() => {
                fail!("its {} is missing ({text})", first_name(names))
            }
            Some(text) => Ok(text.into()),
            None => fail!("its {} is empty or not text", first_name(names)),
        }
    }

    pub fn texts(&self, names: &str) -> Result<Vec<String>> {
        let texts = self.get(names).items().iter().map(|item| item.text().map(String::from)).collect::<Option<_>>();
        texts.ok_or_else(|| Error::Failed(format!("one of its {} is empty or not text", first_name(names))))
    }

    /// The names of columns that follow each other, such as "option_a" and "option_b", or "image1" and "image2".
    pub fn series(&self, stem: &str) -> Vec<String> {
        let is_column = |name: &String| self.cells.iter().any(|(column, _)| column == name);
        let runs = [stem.to_owned(), format!("{stem}_")].into_iter().flat_map(|stem| {
            let letters = ('a'..='z').map(|letter| format!("{stem}{letter}"));
            let numbers = |first: usize| (first..).map(|number| format!("{stem}{number}"));
            let present = |names: &mut dyn Iterator<Item = String>| names.take_while(is_column).collect();
            [present(&mut { letters }), present(&mut numbers(0)), present(&mut numbers(1))]
        });
        runs.max_by_key(Vec::len).unwrap_or_default()
    }
}
