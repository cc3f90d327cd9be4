//! The describe task's tables about its traced words.

use super::table::{Cell, Table, count, points};
use crate::analysis::{Reader, Rule};
use crate::batch::eval::{Figure, Group, Subject, Totals};
use strum::VariantArray;

pub fn tracing_note(rule: Rule) -> String {
    let test = match rule {
        Rule::Copies => "with the asked image in both places",
        Rule::Knockouts => "when the reply cannot attend to the other image",
    };
    format!(
        "A leaked word loses 2 nats or more {test}. The marked shares and the route count answers, not rows. The route \
         is of each answer's most leaked word."
    )
}

/// The tables that have something to show.
pub fn tracing_tables(all: &Group, baseline: &Totals) -> Vec<Table> {
    let mut marked = Vec::new();
    for (approach, totals) in &all.methods {
        for &subject in Subject::VARIANTS {
            let Some(figure) = totals.marking.marked(subject) else { continue };
            let name = match subject {
                Subject::Wrong => "the wrong subject",
                Subject::Right => "only the right one",
                Subject::Neither => "neither",
            };
            let answers = figure.n;
            let with_a_leak = (figure.value / 100.0 * answers as f64).round() as usize;
            let cells = vec![count(answers, answers), count(with_a_leak, answers), points(figure, false)];
            marked.push((format!("{} names {name}", approach.label()), cells));
        }
    }
    let mut routes = Vec::new();
    for (name, source) in [("Image 1 leaks", Some(0)), ("Image 2 leaks", Some(1)), ("Either", None)] {
        let loss = |reader| baseline.marking.loss(source, reader);
        let Some(Figure { n: answers, .. }) = loss(Reader::Reply) else { continue };
        let cell = |&reader: &Reader| loss(reader).map(|figure| Cell { figure, signed: false, decimals: 2 });
        let cells = [count(answers, answers)].into_iter().chain(Reader::VARIANTS.iter().map(cell));
        routes.push((name.to_owned(), cells.collect()));
    }
    let tables = [
        Table::new("Answers that are marked as leaked", &["Answers", "Marked", "Share"], marked),
        Table::new(
            "Route of the baseline's leaks: nats lost when the source is cut from",
            &["Answers", "The other image", "The question", "The reply", "Everything"],
            routes,
        ),
    ];
    tables.into_iter().filter(|table| !table.rows.is_empty()).collect()
}
