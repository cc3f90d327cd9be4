//! A table of figures.

use crate::batch::eval::Figure;

#[derive(Debug, Clone, Copy)]
pub struct Cell {
    pub figure: Figure,
    pub signed: bool,
    pub decimals: usize,
}

#[derive(Debug, Clone)]
pub struct Table {
    pub title: String,
    /// The columns' names, after the column of the rows' names.
    pub columns: Vec<String>,
    pub rows: Vec<(String, Vec<Option<Cell>>)>,
}

pub fn points(figure: Figure, signed: bool) -> Option<Cell> {
    Some(Cell { figure, signed, decimals: 1 })
}

pub fn count(value: usize, n: usize) -> Option<Cell> {
    Some(Cell { figure: Figure { value: value as f64, interval: None, n }, signed: false, decimals: 0 })
}

impl Table {
    pub fn new(title: impl Into<String>, columns: &[&str], rows: Vec<(String, Vec<Option<Cell>>)>) -> Self {
        Self { title: title.into(), columns: columns.iter().map(|column| column.to_string()).collect(), rows }
    }

    /// The header and the rows, with names passed through `escape`.
    pub fn texts(&self, escape: impl Fn(&str) -> String) -> Vec<Vec<String>> {
        let header = [String::new()].into_iter().chain(self.columns.iter().map(|column| escape(column))).collect();
        let text =
            |cell: &Option<Cell>| cell.map_or(String::new(), |cell| cell.figure.text(cell.signed, cell.decimals));
        let rows =
            self.rows.iter().map(|(name, cells)| [escape(name)].into_iter().chain(cells.iter().map(text)).collect());
        [header].into_iter().chain(rows).collect()
    }
}
