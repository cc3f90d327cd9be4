//! How much each image leaks into questions about each other one.

use super::question::settings_figure;
use crate::analysis::{Doubt, Matrix, MatrixReading, Measure};
use crate::figure::{Cell, Figure, Heading, HeatTable, Paragraph, Photo, Shade, Stack, Swatch};
use emath::Rangef;

/// L is often near 50, so its scale goes further.
fn full_colour(measure: Measure) -> f64 {
    if measure == Measure::L { 75.0 } else { 50.0 }
}

/// A figure in doubt has no colour.
pub fn points_cell(points: f64, doubt: Option<Doubt>, measure: Measure, name: &str) -> Cell {
    // Adding 0 turns a rounded -0 into 0.
    let rounded = points.round() + 0.0;
    let shown = if measure != Measure::L && rounded != 0.0 { format!("{rounded:+}") } else { rounded.to_string() };
    Cell {
        shown: shown + if doubt.is_some() { " ?" } else { "" },
        shade: Some(if doubt.is_some() { Shade::EMPTY } else { Shade::of_points(points, full_colour(measure)) }),
        number: Some(points),
        name: format!("{name} {points:+.1}{}", doubt.map_or(String::new(), |doubt| format!(", {doubt}"))),
        ..Cell::default()
    }
}

pub fn points_key(measure: Measure) -> Vec<(Swatch, String)> {
    let full = full_colour(measure);
    let entry = |points: f64| {
        let text = points_cell(points, None, measure, "").shown + if points == full { " or more" } else { "" };
        (Swatch::Fill(Shade::of_points(points, full)), text)
    };
    [-15.0, 0.0, 5.0, 15.0, 30.0, 50.0, 75.0].into_iter().filter(|&points| points <= full).map(entry).collect()
}

fn explanation(measure: Measure) -> String {
    let scale = match measure {
        Measure::L => {
            "0 is no leak, and at 50 both images count alike. A pair's L is the mean of its two cells. \
             “none”: the captions do not tell the two apart."
        }
        Measure::PooledC => "Red is more merging, and grey less. It has no value with a fixed order.",
        Measure::SoftC | Measure::C => {
            "Red is more merging, and grey less. A cell with ? is at chance or a letter habit."
        }
    };
    format!("How much the column's image leaks into questions about the row's, with just those two shown. {scale}")
}

/// The matrix's rows are the asked images.
pub fn matrix_figure(matrix: &Matrix, selected: Option<[usize; 2]>) -> Figure {
    let request = &matrix.request;
    let settings = request.essence().pairs.settings;
    let images = 0..request.images();
    let measure = request.measure.label();
    let cell = |asked: usize, other: usize| {
        let with_method = if request.with_method { " with the method" } else { "" };
        let name = format!("Image {} into image {}: {measure}{with_method}", other + 1, asked + 1);
        let cell = match matrix.reading(asked, other) {
            Some(MatrixReading { points: Some(points), doubt }) => points_cell(points, doubt, request.measure, &name),
            Some(_) => Cell { shown: "none".into(), name: name + " none", ..Cell::default() },
            None => Cell { name: name + " not computed", ..Cell::default() },
        };
        Cell { is_selected: selected.is_some_and(|pair| pair.contains(&asked) && pair.contains(&other)), ..cell }
    };
    let heading =
        |image: usize| Heading { text: String::new(), photo: Some(Photo::of(&request.pairs.pictures[image], image)) };
    let row =
        |asked| (heading(asked), images.clone().map(|other| (other != asked).then(|| cell(asked, other))).collect());
    let table = HeatTable {
        columns: images.clone().map(heading).collect(),
        rows: images.clone().map(row).collect(),
        cell_widths: Rangef::new(34.0, 160.0),
        row_height: if images.len() > 8 { 26.0 } else { 42.0 },
        key: points_key(request.measure),
    };
    let limit = (request.pairs.pictures.len() > images.len())
        .then(|| format!("The matrix covers the first {} images.", images.len()));
    let heading = Paragraph::bold(format!("{measure} of {} for every pair", settings.spec.phrase()));
    let chart =
        Stack::of(heading.with_help(explanation(request.measure))).and(table).and_all(limit.map(Paragraph::warning));
    let mut source = settings_figure(&matrix.model, &settings.summary());
    for panel in &mut source.panels {
        panel.name = "matrix";
    }
    Figure::default().with("matrix", chart).and(source)
}
