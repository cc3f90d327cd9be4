//! A sweep's cells, coloured by what became of the answer, or by their number.

use super::answers::Answer;
use super::matrix::{points_cell, points_key};
use super::question::settings_figure;
use crate::analysis::{EARLIER_RULE, Grade, Measure, Subject, Sweep, SweepReading};
use crate::figure::{
    CLEAN_COLOUR, Cell, Figure, Heading, HeatTable, LEAK_COLOUR, NEUTRAL_COLOUR, Paragraph, Shade, Stack, Swatch,
    pass_colour, widened,
};
use emath::Rangef;
use strum::VariantArray;

/// A grade's colour, and its word in a cell.
fn look(grade: Grade) -> (Shade, &'static str) {
    match grade {
        Grade::Leaked => (Shade::solid(LEAK_COLOUR), "leak"),
        Grade::NotLeaked => (Shade::solid(CLEAN_COLOUR), "no"),
        Grade::OffTheRails => (Shade::solid(NEUTRAL_COLOUR), "off"),
        Grade::Unknown => (Shade::EMPTY, "?"),
    }
}

fn probability_shade(probability: f32) -> Shade {
    Shade { colour: pass_colour(None), strength: probability.sqrt() }
}

/// An answer's grade is added to `grades`, for the key to count.
fn cell(sweep: &Sweep, row: usize, column: usize, grades: &mut Vec<Grade>) -> Cell {
    let place = sweep.cell_name(row, column);
    match sweep.rows[row].get(column) {
        None => Cell { name: format!("{place}: not computed"), ..Cell::default() },
        Some(SweepReading::Answer { answer, forced }) => {
            let grade = Grade::of(&answer.trace, *forced, sweep.request.judge(&answer.trace).as_ref());
            grades.push(grade);
            let (shade, word) = look(grade);
            let has_dot = answer.trace.reply == sweep.baseline;
            let same = if has_dot { ", as the baseline" } else { "" };
            let name = format!("{place}: {grade}{same}: {}", answer.text().trim());
            Cell { shown: word.into(), shade: Some(shade), name, has_dot, ..Cell::default() }
        }
        Some(&SweepReading::Probability(probability)) => Cell {
            shown: format!("{:.1}", 100.0 * probability),
            shade: Some(probability_shade(probability)),
            number: Some(widened(probability)),
            name: format!("{place}: probability {probability:.6}"),
            ..Cell::default()
        },
        Some(&SweepReading::Points(points, doubt)) => {
            points_cell(points, doubt, Measure::C, &format!("{place}: {}", sweep.request.settings.spec.symbol("C")))
        }
    }
}

fn heading(sweep: &Sweep) -> String {
    let method = sweep.request.settings.spec.phrase();
    let what = match &sweep.subject {
        Subject::Answer => format!("The answer of {method}"),
        Subject::Word { text, after, .. } if after.is_empty() => {
            format!("The probability of “{text}” as the first word, in percent, under {method}")
        }
        Subject::Word { text, after, .. } => {
            format!("The probability of “{text}” after “{}”, in percent, under {method}", after.trim())
        }
        Subject::Leakage { pair, .. } => {
            format!("C of images {} and {} with {method}, in points,", pair[0] + 1, pair[1] + 1)
        }
    };
    let Sweep { down, across, .. } = sweep;
    let second = if across.is_flat() { String::new() } else { format!(" and {}", across.name) };
    format!("{what} at each {}{second}", down.name)
}

fn key(sweep: &Sweep, grades: &[Grade]) -> (Vec<(Swatch, String)>, String) {
    match &sweep.subject {
        Subject::Answer => {
            let entry = |&grade: &Grade| {
                let count = grades.iter().filter(|&&own| own == grade).count();
                (Swatch::Fill(look(grade).0), format!("{grade}: {count}"))
            };
            let meanings = Grade::VARIANTS.iter().map(|&grade| format!("“{}”: {}. ", look(grade).1, grade.meaning()));
            (Grade::VARIANTS.iter().map(entry).collect(), meanings.collect::<String>() + "A diamond: the baseline's own answer.")
        }
        Subject::Word { .. } => {
            let entry = |percent: u8| (Swatch::Fill(probability_shade(f32::from(percent) / 100.0)), format!("{percent}%"));
            ([0, 10, 50, 100].map(entry).into(), "Every cell continues from the same words.".into())
        }
        Subject::Leakage { .. } => (
            points_key(Measure::C),
            "A lower C is no gain if the choices went to the other image. A cell with ? is at chance or a letter habit.".into(),
        ),
    }
}

/// The answer in one cell, if it has one.
pub fn cell_chart(sweep: &Sweep, (row, column): (usize, usize)) -> Option<Stack> {
    let SweepReading::Answer { answer, forced } = sweep.rows.get(row)?.get(column)? else { return None };
    let judgement = sweep.request.judge(&answer.trace);
    let text = Answer::other(&sweep.request, answer, *forced).judged(judgement.as_ref()).text();
    let heading =
        format!("At {}: {}", sweep.cell_name(row, column), Grade::of(&answer.trace, *forced, judgement.as_ref()));
    Some(Stack::of(Paragraph::bold(heading)).and(text))
}

pub fn sweep_figure(sweep: &Sweep, selected: Option<(usize, usize)>) -> Figure {
    let mut grades = Vec::new();
    let row = |row: usize| {
        let cell = |column| {
            Some(Cell { is_selected: selected == Some((row, column)), ..cell(sweep, row, column, &mut grades) })
        };
        (Heading::of(&sweep.down.stops[row].heading), (0..sweep.across.stops.len()).map(cell).collect())
    };
    let rows: Vec<_> = (0..sweep.rows.len()).map(row).collect();
    let (key, note) = key(sweep, &grades);
    let columns = sweep.across.stops.iter().map(|stop| Heading::of(&stop.heading)).collect();
    let table = HeatTable { columns, rows, cell_widths: Rangef::new(34.0, 160.0), row_height: 28.0, key };
    Figure::default()
        .with("sweep", Stack::of(Paragraph::bold(heading(sweep)).with_help(note)).and(table))
        .with_any("sweep", sweep.has_earlier_verdicts().then(|| Paragraph::warning(EARLIER_RULE)))
        .with_any("answer", selected.and_then(|cell| cell_chart(sweep, cell)))
        .and(settings_figure(&sweep.model, &sweep.request.settings.summary_without(|own| sweep.varies(own))))
}
