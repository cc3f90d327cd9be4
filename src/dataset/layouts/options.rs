//! A question's options: in one column, or each in its own.

use super::reading::Reading;
use crate::dataset::answer::Options;
use crate::dataset::doubt::Doubt;
use crate::dataset::layout::{Layout, OPTIONS};
use crate::dataset::letters::{after_letter, split_at_letters};
use crate::dataset::table::{Cell, Record};
use crate::error::{Result, fail};

/// The stems of the columns that hold one option each. Without a stem they are named A, B and so on.
const STEMS: [&str; 6] = ["option", "choice", "options", "choices", "opt", ""];
const MAX_OPTIONS: usize = 26;

/// Each option's text by its label, however the two are paired.
fn by_label(options: &Cell) -> Option<Vec<(String, Cell)>> {
    let labelled = |(label, text): (&Cell, &Cell)| Some((label.text()?.to_owned(), text.clone()));
    match (options, options.field("label"), options.field("text")) {
        (_, Cell::List(labels), Cell::List(texts)) if labels.len() == texts.len() => {
            labels.iter().zip(texts).map(labelled).collect()
        }
        (Cell::Struct(fields), ..) => Some(fields.clone()),
        (Cell::List(items), ..) if !items.is_empty() => {
            items.iter().map(|item| labelled((item.field("label"), item.field("text")))).collect()
        }
        _ => None,
    }
}

fn has_lettered_lines(text: &str) -> bool {
    (0..2).all(|index| text.lines().any(|line| after_letter(line.trim(), index).is_some()))
}

impl Reading<'_> {
    /// A table pads its rows' options to the longest. A last word such as None is padding if it is repeated.
    fn without_padding(&mut self, mut cells: Vec<Cell>) -> Vec<Cell> {
        let Some(last) = cells.last().filter(|last| last.may_be_missing()).cloned() else { return cells };
        match cells.iter().rev().take_while(|&cell| *cell == last).count() {
            1 => self.doubts.push(Doubt::OptionMayBeMissing),
            padding => cells.truncate(cells.len() - padding),
        }
        cells
    }

    fn one_in_each_column(&mut self, record: &Record) -> Vec<Cell> {
        let names = STEMS.into_iter().map(|stem| record.series(stem)).find(|names| names.len() > 1);
        let cell = |name: &String| match record.column(name) {
            missing if record.spells_null && missing.is_missing() => Cell::Empty,
            cell => cell.clone(),
        };
        let mut cells: Vec<Cell> = names.unwrap_or_default().iter().map(cell).collect();
        while cells.pop_if(|last| *last == Cell::Empty).is_some() {}
        self.without_padding(cells)
    }

    fn option_cells(&mut self, listed: &Cell) -> Result<Vec<Cell>> {
        let collection = listed.collection();
        if let Some(labelled) = collection.as_ref().and_then(by_label) {
            let labelled = Record::new(labelled, String::new());
            let cells = self.one_in_each_column(&labelled);
            if labelled.unread().next().is_some() {
                fail!("the labels of its options are not A, B and so on; give them so, or as a plain list");
            }
            return Ok(cells);
        }
        Ok(match listed {
            Cell::Empty => self.one_in_each_column(self.record),
            Cell::Text(text) if collection.is_none() && has_lettered_lines(text) => {
                split_at_letters(text)?.iter().map(|option| Cell::of_text(option)).collect()
            }
            _ => {
                let items = collection.as_ref().unwrap_or(listed).items();
                // In a list, None is usually meant.
                let is_padded = items.last().is_some_and(|last| last.text().is_some() && last.is_missing());
                if is_padded { self.without_padding(items) } else { items }
            }
        })
    }

    pub fn options(&mut self) -> Result<Options> {
        let listed = self.record.get(OPTIONS);
        let kind = self.record.optional("question_type").unwrap_or_default();
        if (kind == "short" && *listed == Cell::Empty) || (kind.starts_with("short") && kind.ends_with("answer")) {
            return Ok(Options::new(Vec::new()));
        }
        let cells = self.option_cells(listed)?;
        let mut texts = Vec::new();
        for (cell, letter) in cells.iter().zip('A'..) {
            let Some(text) = cell.text() else {
                fail!("its option {letter} is empty or not text; fill it in or remove it")
            };
            texts.push(text.to_owned());
        }
        if texts.len() == 1 && matches!(self.layout, Layout::Questions | Layout::VlmEvalKit) {
            fail!("it has only one option; put | between the options");
        }
        if texts.len() > MAX_OPTIONS {
            fail!("it has {} options, and the letters allow {MAX_OPTIONS}", texts.len());
        }
        let is_labelled = |index| texts.iter().any(|text| after_letter(text, index).is_some());
        let is_misplaced = |(place, text): (usize, &String)| {
            (0..MAX_OPTIONS).any(|index| index != place && after_letter(text, index).is_some())
        };
        let runs_on = |text: &String| [" B. ", " B) ", " (B) ", " B: "].iter().any(|label| text.contains(label));
        let are_askew =
            if is_labelled(1) { texts.iter().enumerate().any(is_misplaced) } else { texts.iter().any(runs_on) };
        if is_labelled(0) && are_askew {
            fail!("the letters of its options do not fit their places; put each in order on a line of its own");
        }
        Ok(Options::new(texts))
    }
}
