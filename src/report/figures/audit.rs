//! An audit's figure: its finding, its main tables, and which place was read when another was asked for.

use super::scores::{finding_and_notes, table};
use crate::batch::eval::Results;
use crate::figure::{
    CLEAN_COLOUR, Cell, Figure, Heading, HeatTable, LEAK_COLOUR, NEUTRAL_COLOUR, Paragraph, Shade, Stack, Swatch,
};
use crate::report::scores::{self, Report};
use emath::Rangef;

fn places_chart(places: &scores::Table) -> Stack {
    let row = |(asked, cells): &(String, Vec<Option<scores::Cell>>)| {
        let cell = |(read, cell): (&String, &Option<scores::Cell>)| {
            let figure = cell.as_ref()?.figure;
            let colour = match read.strip_prefix("Read") {
                Some(place) if asked.strip_prefix("Asked") == Some(place) => CLEAN_COLOUR,
                Some(_) => LEAK_COLOUR,
                None => NEUTRAL_COLOUR,
            };
            Some(Cell {
                shown: figure.value.to_string(),
                shade: Some(Shade { colour, strength: figure.value as f32 / figure.n as f32 }),
                number: Some(figure.value),
                name: format!("{asked}, {}: {} of {} answers", read.to_lowercase(), figure.value, figure.n),
                ..Cell::default()
            })
        };
        (Heading::of(asked), places.columns.iter().zip(cells).map(cell).collect())
    };
    let meanings = [(CLEAN_COLOUR, "the asked image"), (LEAK_COLOUR, "another image")];
    Stack::of(Paragraph::bold(&places.title)).and(HeatTable {
        columns: places.columns.iter().map(Heading::of).collect(),
        rows: places.rows.iter().map(row).collect(),
        cell_widths: Rangef::new(34.0, 110.0),
        row_height: 20.0,
        key: meanings.map(|(colour, meaning)| (Swatch::Fill(Shade::solid(colour)), meaning.into())).into(),
    })
}

/// The part that stands above the list of failures, and the rest.
pub fn audit_figures(results: &Results, report: &Report) -> [Figure; 2] {
    let [main, more] = results.audit_tables().map(|tables| Stack::of_any(tables.iter().map(table)));
    let places = Stack::of_any(results.places_read().iter().map(places_chart));
    [finding_and_notes(report, main), Figure::default().with_any("places", places).with_any("more-tables", more)]
}

pub fn whole_audit_figure(results: &Results, report: &Report) -> Figure {
    let [above, below] = audit_figures(results, report);
    above.and(below)
}

/// Any report that opens with a finding, with all its tables.
pub fn report_figure(report: &Report) -> Figure {
    finding_and_notes(report, Stack::of_any(report.tables.iter().map(table)))
}
