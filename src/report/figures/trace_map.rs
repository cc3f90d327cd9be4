//! What each knockout does to the traced word.

use crate::analysis::{Knockout, Reader, SOURCE_NATS, Trace, Word};
use crate::figure::{Cell, Heading, HeatTable, Paragraph, Photo, Shade, Stack, image_colour, widened};
use crate::glossary::Term;
use crate::picture::Picture;
use emath::Rangef;
use std::num::NonZeroUsize;
use std::sync::Arc;
use strum::VariantArray;

const KEY: &str = "The stronger the colour, the more the word needs that route. Above 0, the route works against it. A dash: nothing \
    reads the image that way. A cut from the question can also upset a word that no image gave.";

pub struct TraceMap<'a> {
    pub pictures: &'a [Picture],
    /// At least one, all of the word's reply.
    pub traces: &'a [Arc<Trace>],
    pub word: &'a Word,
    pub band: NonZeroUsize,
    pub selected: Option<&'a Knockout>,
}

impl TraceMap<'_> {
    pub fn cuts_of_row(&self, row: usize) -> Vec<Knockout> {
        let readers = Reader::VARIANTS;
        self.traces[0].map_row(row / readers.len(), readers[row % readers.len()], self.band)
    }

    fn cell(&self, cut: &Knockout) -> Cell {
        // A word without a source stays pale.
        let full_scale = self.word.loss_nats.max(2.0 * SOURCE_NATS);
        let changes = self.traces.iter().find_map(|trace| trace.change(cut));
        let change = changes.map(|changes| changes[self.word.key_token]);
        let (shown, value) = match change {
            None => (String::new(), "not computed".into()),
            Some(_) if changes.into_iter().flatten().all(|&change| change == 0.0) => ("–".into(), "no effect".into()),
            Some(change) if change.abs() < 0.05 => ("0.0".into(), format!("{change:+.2} nats")),
            Some(change) => (format!("{change:+.1}"), format!("{change:+.2} nats")),
        };
        Cell {
            shown,
            shade: change.map(|change| Shade { colour: image_colour(cut.image), strength: -change / full_scale }),
            number: change.map(widened),
            name: format!("With {cut}: {value}"),
            is_selected: self.selected == Some(cut),
            has_dot: false,
        }
    }

    pub fn chart(&self) -> Stack {
        let bands = self.cuts_of_row(0).into_iter().skip(1).map(|cut| cut.layer_text());
        let row = |row: usize| {
            let cuts = self.cuts_of_row(row);
            let Knockout { image, reader, .. } = cuts[0];
            let photo = (reader == Reader::VARIANTS[0]).then(|| Photo::of(&self.pictures[image], image));
            (
                Heading { text: format!("from {}", reader.phrase()), photo },
                cuts.iter().map(|cut| Some(self.cell(cut))).collect(),
            )
        };
        let table = HeatTable {
            columns: ["all layers".into()].into_iter().chain(bands).map(Heading::of).collect(),
            rows: (0..self.pictures.len() * Reader::VARIANTS.len()).map(row).collect(),
            cell_widths: Rangef::new(36.0, 200.0),
            row_height: if self.pictures.len() > 3 { 18.0 } else { 22.0 },
            key: Vec::new(),
        };
        let heading = Paragraph::bold("Change in its log-probability, in nats, when an image is cut in some layers");
        Stack::of(heading.with_help(KEY).defining(&[Term::Knockout, Term::Nat])).and(table)
    }
}
